import multiprocessing
import venv

import pytest

from tests.programs import output, run_source, stillflow, write


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_multiprocessing_inherits_the_release(tmp_path, method):
    source = """
        import multiprocessing, sys
        import tensorflow as tf
        def version():
            return tf.__version__
        if __name__ == "__main__":
            with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:
                print(pool.apply(version))
    """
    write(tmp_path / "program.py", source)
    assert output(stillflow("run", "--tf", "1.4", "program.py", method, cwd=tmp_path)) == "1.4.1"


def test_a_grandchild_inherits_the_release(tmp_path):
    source = """
        import subprocess, sys
        import tensorflow as tf
        print(tf.__version__, flush=True)
        if len(sys.argv) < 3:
            subprocess.run([sys.executable, *sys.argv, "deeper"], check=True)
    """
    write(tmp_path / "program.py", source)
    assert output(stillflow("run", "--tf=0.12", "program.py", cwd=tmp_path)).split() == ["0.12.1"] * 3


def test_the_sites_own_sitecustomize_still_runs(tmp_path):
    write(tmp_path / "site/sitecustomize.py", "OWNER = 'site'; print('customized', flush=True)")
    source = """
        import subprocess, sys
        child = "import sitecustomize, tensorflow as tf; print(sitecustomize.OWNER, tf.VERSION)"
        subprocess.run([sys.executable, "-c", child], check=True)
    """
    result = run_source(tmp_path, source, PYTHONPATH=str(tmp_path / "site"))
    assert output(result).split() == ["customized", "customized", "site", "1.15.5"]


def test_a_python_without_stillflow_runs_as_usual(tmp_path):
    builder = venv.EnvBuilder(symlinks=True)
    builder.create(tmp_path / "bare")
    source = """
        import subprocess, sys
        child = "from importlib.util import find_spec; print(find_spec('stillflow'), find_spec('tensorflow'))"
        subprocess.run([sys.argv[1], "-c", child], check=True)
    """
    result = run_source(tmp_path, source, builder.ensure_directories(tmp_path / "bare").env_exe)
    assert (output(result), result.stderr.splitlines()[1:]) == ("None None", [])
