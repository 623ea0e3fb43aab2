"""The `stillflow` command."""

import argparse

import stillflow
from stillflow.cli import check, export, inspect, run


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="stillflow",
        description="Runs TensorFlow 0.x and 1.x programs unchanged, with no TensorFlow installed.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"stillflow {stillflow.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    run.add_command(commands)
    check.add_command(commands)
    inspect.add_command(commands)
    export.add_command(commands)
    options = parser.parse_args()
    options.handler(options)
