import importlib

import pytest
import scipy.sparse.linalg

from stillflow.compat.moved_modules import MOVED
from tests.programs import output, python


@pytest.mark.parametrize("name", MOVED)
def test_every_old_name_imports(name):
    assert importlib.import_module(name).__name__ == name


def test_old_modules_hold_todays_functions():
    from scipy.sparse.linalg.dsolve import linsolve
    from scipy.sparse.linalg.eigen.arpack import eigsh

    assert (eigsh, linsolve.spsolve) == (scipy.sparse.linalg.eigsh, scipy.sparse.linalg.spsolve)


def test_scipy_may_be_imported_before_install():
    source = """if True:
        import scipy.sparse.linalg as linalg, stillflow
        before = dict(vars(linalg))
        stillflow.install()
        from scipy.sparse.linalg.eigen.arpack import eigsh
        print(eigsh is linalg.eigsh, before.items() <= vars(linalg).items())
    """
    assert output(python("-c", source)) == "True True"
