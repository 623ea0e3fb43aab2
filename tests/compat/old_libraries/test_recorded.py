"""Each case must give what it gave on the old library that its file names.

To record a file, run `probe.py cases/NAME.txt > cases/NAME.jsonl` with that library.
"""

import json
from pathlib import Path

import pytest

from tests.programs import output, stillflow

HERE = Path(__file__).parent


@pytest.mark.parametrize("cases", sorted(HERE.glob("cases/*.txt")), ids=lambda path: path.stem)
def test_old_code_gets_the_old_results(cases):
    printed = output(stillflow("run", "--python", "3", "--tf", "1.15", HERE / "probe.py", cases, cwd=HERE))
    recorded = cases.with_suffix(".jsonl").read_text()
    assert dict(map(json.loads, printed.splitlines())) == dict(map(json.loads, recorded.splitlines()))
