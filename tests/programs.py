"""Runs small programs in processes of their own."""

import os
import subprocess
import sys
import textwrap


def write(path, source):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(source))
    return path


def python(*arguments, cwd=None, **variables):
    """Runs Python as a user's shell would, without what this process passes on to its children."""
    passed_on = {name for name in os.environ if name.startswith("STILLFLOW_") and name != "STILLFLOW_CACHE"}
    environment = {name: value for name, value in os.environ.items() if name not in {"PYTHONPATH", *passed_on}}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=environment | variables, capture_output=True, text=True, timeout=300)


def stillflow(*arguments, **options):
    return python("-m", "stillflow", *arguments, **options)


def run_source(folder, source, *arguments, **variables):
    write(folder / "program.py", source)
    return stillflow("run", "program.py", *arguments, cwd=folder, **variables)


def output(result):
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()
