"""The first seeds of tools/fuzz.py."""

import pytest

from tools import fuzz


@pytest.fixture(scope="module")
def readers(tmp_path_factory):
    return fuzz.make_samples(tmp_path_factory.mktemp("fuzz"))


@pytest.mark.parametrize("name", "index data v1 snappy state objects records gzip zlib events graph text meta".split())  # noqa: SIM905
def test_a_damaged_file_is_read_or_refused(readers, name):
    seeds = range(10 if name in ("objects", "graph", "text", "meta") else 50)
    outcomes = {fuzz.is_read(readers[name], seed) for seed in seeds}
    assert False in outcomes or name == "objects"
    assert True in outcomes or name in ("data", "text", "state")
