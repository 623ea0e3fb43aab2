"""The worker on stillflow: `python -m tools.differential.ours BACKEND NATIVE`."""

import sys

import stillflow
from stillflow.runtime import settings

if __name__ == "__main__":
    stillflow.install()
    settings.for_new_sessions = settings.Settings(backend=sys.argv[1], native=sys.argv[2])

    from tools.differential import worker

    worker.main()
