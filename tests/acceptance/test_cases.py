"""Whole programs, run by the `stillflow` command and compared with what real TensorFlow reported."""

import shlex
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.acceptance import check

CASES = list(check.find_cases([Path(__file__).with_name("cases")]))
RUN = shlex.join([sys.executable, "-m", "stillflow", "run"])  # The release and the Python are detected.


@pytest.mark.parametrize("native", ["auto", "always"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parent.name}/{case.stem}")
def test_case(case, native, monkeypatch):
    monkeypatch.setenv("STILLFLOW_NATIVE", native)
    faults, results = check.check(case, SimpleNamespace(run=RUN, timeout=300, record=False))
    assert faults == []
    assert results > 0
