"""`stillflow run`."""

from __future__ import annotations

import argparse
import functools

import stillflow
from stillflow.cli import launch, tracebacks


def add_command(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = commands.add_parser(
        "run",
        help="run a program as python would",
        usage="%(prog)s [--tf RELEASE] (PROGRAM | -m MODULE) [ARGS ...]",
        description="Runs a program as python would, with `import tensorflow` giving stillflow.",
        epilog=f"Set {tracebacks.FULL_VARIABLE}=1 to keep stillflow's own frames in tracebacks.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "--tf", metavar="RELEASE", help="the TensorFlow release that the program was written for (default: 1.15)"
    )
    parser.add_argument("-m", dest="is_module", action="store_true", help="run a module, found as `python -m` finds it")
    parser.add_argument(
        "argv",
        nargs=argparse.REMAINDER,
        metavar="PROGRAM",
        help="a script, or a folder or zip file with a __main__.py; all that follows goes to the program",
    )
    parser.set_defaults(handler=functools.partial(_run, parser))


def _run(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    argv = options.argv[1:] if options.argv[:1] == ["--"] else options.argv
    if not argv:
        parser.error("name the program to run")
    try:
        stillflow.install(options.tf)
    except ValueError as error:
        parser.error(f"--tf: {error}")
    # Exceptions are left to reach the interpreter, which then picks the exit status as it does for any script.
    tracebacks.install()
    start = launch.run_module if options.is_module else launch.run_path
    start(argv[0], argv[1:])
