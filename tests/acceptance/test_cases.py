"""Whole programs, run by the `stillflow` command and compared with what real TensorFlow reported."""

import shlex
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.acceptance import check

CASES = list(check.find_cases([Path(__file__).with_name("cases")]))
RUN = shlex.join([sys.executable, "-m", "stillflow", "run"])  # The release and the Python are detected.


# Each of these is a catalogue of hundreds of plans, which take too long to compile one by one.
CATALOGUES = {
    *("contrib_cells", "decoding_options", "distribution_catalog", "every_metric", "factorization_models"),
    *("keras_models", "layer_options", "learn_canned", "opt", "quantize_layers", "slim_nets", "timeseries"),
}
RUNS = [
    pytest.param(case, native, id=f"{case.parent.name}/{case.stem}-{native}")
    for case in CASES
    for native in (["auto"] if case.stem in CATALOGUES else ["auto", "always"])
]


@pytest.mark.parametrize(("case", "native"), RUNS)
def test_case(case, native, monkeypatch):
    monkeypatch.setenv("STILLFLOW_NATIVE", native)
    faults, results = check.check(case, SimpleNamespace(run=RUN, timeout=300, record=False))
    assert faults == []
    assert results > 0
