import os

import pytest

import stillflow
from stillflow.graph import releases, scopes

stillflow.install()


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    os.environ["STILLFLOW_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def fresh_graph():
    scopes.reset_default_graph()


@pytest.fixture
def release():
    """`release("0.12")` makes the rest of the test a program for that release."""
    yield releases.choose
    releases.choose("1.15")
