"""The two processes that answer trials, and the cache of the reference's answers."""

from __future__ import annotations

import hashlib
import json
import os
import subprocess
from pathlib import Path

from tools.differential.trials import Trial

ROOT = Path(__file__).resolve().parents[2]


class Side:
    """A worker, which starts when it is first asked. Answers are JSON."""

    def __init__(self, *command: str) -> None:
        self.command = command
        self.process: subprocess.Popen[str] | None = None

    def answer(self, trial: Trial) -> str:
        if self.process is None:
            environment = {**os.environ, "TF_CPP_MIN_LOG_LEVEL": "3", "OMP_NUM_THREADS": "1"}
            pipe = subprocess.PIPE
            self.process = subprocess.Popen(self.command, cwd=ROOT, env=environment, stdin=pipe, stdout=pipe, text=True)
        print(json.dumps([trial.row, trial.known]), file=self.process.stdin, flush=True)
        reply = self.process.stdout.readline()
        if not reply:
            raise SystemExit(f"The worker ended without an answer: {' '.join(self.command)}")
        return reply

    def close(self) -> None:
        if self.process is not None:
            self.process.communicate()


class Reference(Side):
    """Real TensorFlow. Answers are kept under the trial's text, so a change to the catalog outdates none."""

    def __init__(self, python: str, cache: Path) -> None:
        super().__init__(python, "-m", "tools.differential.worker")
        self.cache = cache
        cache.mkdir(parents=True, exist_ok=True)

    def answer(self, trial: Trial) -> str:
        path = self.cache / f"{hashlib.sha256(str(trial).encode()).hexdigest()[:24]}.json"
        if not path.exists():
            path.with_suffix(".part").write_text(super().answer(trial))
            path.with_suffix(".part").replace(path)
        return path.read_text()
