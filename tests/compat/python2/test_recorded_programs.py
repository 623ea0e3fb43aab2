"""Each `programs/NAME.py2` must print `NAME.out`, which is what Python 2.7 printed: `python2.7 NAME.py2 > NAME.out`."""

from pathlib import Path

import pytest

from tests.programs import stillflow

PROGRAMS = sorted((Path(__file__).parent / "programs").glob("*.py2"))


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
def test_prints_what_python_2_printed(program, tmp_path):
    (tmp_path / "program.py").write_bytes(program.read_bytes())
    result = stillflow("run", "--python", "2", "program.py", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert result.stdout == program.with_suffix(".out").read_text(encoding="utf-8")
