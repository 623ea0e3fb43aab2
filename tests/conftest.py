import functools
import gc
import http.server
import os
import threading

import pytest

import stillflow
from stillflow.graph import releases, scopes

stillflow.install()
gc.set_threshold(50_000, 20, 100)  # Graphs are many small objects, which the collector would walk again and again.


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


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The loopback address at which the files of `tmp_path` can be downloaded."""
    monkeypatch.setenv("no_proxy", "*")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
