import io
import os
from collections import OrderedDict
from pathlib import Path

import numpy as np
import pytest

from stillflow.compat.old_libraries import numpy_files, pickles, pyyaml
from tests.programs import output, stillflow, write

DATA = Path(__file__).parent / "data"


class MakesFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_python2_files_load():
    pickled = DATA / "python2_weights.pkl"
    for loaded in (
        numpy_files.load(DATA / "python2_weights.npy").item(),
        numpy_files.load(pickled),
        pickles.loads(pickled.read_bytes()),
    ):
        assert loaded.pop("conv")["w"].tolist() == [1.5, -2.25]
        assert loaded == {"n": 2, "u": "é", "s": -0.1}


def test_an_archive_of_plain_data_loads():
    file = io.BytesIO()
    numpy_files.savez(file, [[1], [2, 3]], named=OrderedDict(a={b"\xff"}, m=np.matrix([[1]])), numbers=[4])
    file.seek(0)
    with numpy_files.load(file) as archive:
        assert archive["arr_0"].tolist() == [[1], [2, 3]]
        assert archive["named"].item() == {"a": {b"\xff"}, "m": 1}
        assert archive["numbers"].tolist() == [4]


def test_a_programs_own_choice_is_kept():
    with pytest.raises(ValueError, match="allow_pickle"):
        numpy_files.load(DATA / "python2_weights.npy", allow_pickle=False)


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "cut.npy").write_bytes((DATA / "python2_weights.npy").read_bytes()[:-30])
    with pytest.raises(OSError, match="cut.npy is cut short"):
        numpy_files.load(tmp_path / "cut.npy")


def test_yaml_of_arrays_loads_but_nothing_else_of_numpy():
    import yaml

    loaded = pyyaml.load(yaml.dump({"rate": np.float32(0.5), "value": np.arange(6.0).reshape(2, 3)}))
    assert type(loaded["rate"]) is np.float32 and loaded["rate"] == 0.5
    assert loaded["value"].tolist() == [[0, 1, 2], [3, 4, 5]]
    with pytest.raises(ValueError, match="numpy.load"):
        pyyaml.load("!!python/object/apply:numpy.load [a.npy]")


def test_yaml_of_an_ordered_dict_loads():
    import yaml

    assert pyyaml.load(yaml.dump(OrderedDict(b=(1,), a=2))) == OrderedDict(b=(1,), a=2)


@pytest.mark.parametrize(
    "load", ["np.load('a.npy')", "np.load('a.npz')['x']", "yaml.load('!!python/object/apply:os.mkdir [made]')"]
)
def test_what_could_run_code_needs_the_flag(tmp_path, load):
    np.save(tmp_path / "a.npy", MakesFolder("made"))
    np.savez(tmp_path / "a.npz", x=MakesFolder("made"))
    write(tmp_path / "program.py", f"import numpy as np, yaml\n{load}")
    refused = stillflow("run", "program.py", cwd=tmp_path)
    assert "mkdir" in refused.stderr.splitlines()[-1] and "--allow-unsafe-loads" in refused.stderr
    assert not (tmp_path / "made").exists()
    output(stillflow("run", "--allow-unsafe-loads", "program.py", cwd=tmp_path))
    assert (tmp_path / "made").is_dir()
