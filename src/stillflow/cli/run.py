"""`stillflow run`."""

from __future__ import annotations

import argparse
import atexit
import dataclasses
import functools
import os
import sys

import stillflow
from stillflow.cli import launch, tracebacks
from stillflow.compat import inheritance, old_code
from stillflow.compat.detection import programs, python_choice, release_choice, wording
from stillflow.compat.detection.clues import TENSORFLOW_2
from stillflow.formats.terminal import printable
from stillflow.graph import releases


def add_command(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = commands.add_parser(
        "run",
        help="run a program as python would",
        usage="%(prog)s [OPTIONS] (PROGRAM | -m MODULE) [ARGS ...]",
        description="Runs a program as python would, with `import tensorflow` giving stillflow.",
        epilog=f"Set {tracebacks.FULL_VARIABLE}=1 to keep stillflow's own frames in tracebacks.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--tf", metavar="RELEASE", help="the TensorFlow release that the program was written for (default: detected)")
    add("--python", type=int, choices=(2, 3), help="the Python that it was written for (default: detected)")
    add(
        "--old-code",
        metavar="NAME",
        action="append",
        default=[],
        help="an installed package that also needs the libraries of its day; can be repeated",
    )
    add("--device", choices=("auto", "cpu", "cuda"), help="auto, the default, puts heavy work on a GPU if there is one")
    add("--native", choices=("auto", "off"), help="auto, the default, compiles what keeps running on the CPU")
    add("--profile", action="store_true", help="at the end, print the time by op and by line, and what was compiled")
    add("--trace", metavar="FILE", help="as --profile, and also write a Chrome trace")
    add("--check-numerics", action="store_true", help="stop at the first op that makes a NaN or infinity")
    add("--workers", metavar="N", type=int, default=1, help="start N workers of a Horovod program on this machine")
    add("--allow-unsafe-loads", action="store_true", help="let np.load and yaml.load read files that can run code")
    add("-m", dest="is_module", action="store_true", help="run a module, found as `python -m` finds it")
    add(
        "argv",
        nargs=argparse.REMAINDER,
        metavar="PROGRAM",
        help="a script, a notebook, or a folder or zip file with a __main__.py; all that follows goes to the program",
    )
    parser.set_defaults(handler=functools.partial(_run, parser))


def _run(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    argv = options.argv[1:] if options.argv[:1] == ["--"] else options.argv
    if not argv:
        parser.error("name the program to run")
    if options.workers < 1:
        parser.error("--workers must be at least 1")
    if options.workers > 1:
        from stillflow.cli.workers import run_workers

        sys.exit(run_workers(options.workers, sys.argv[1 : -len(options.argv)], options.argv, options.trace))
    try:
        stillflow.install(options.tf)
    except ValueError as error:
        parser.error(f"--tf: {error}")
    if options.device or options.native or options.profile or options.trace or options.check_numerics:
        _change_settings(parser, options)
    root, python = _detect(parser, options, argv)
    old_code.activate([root], python=python, also=options.old_code, allow_unsafe_loads=options.allow_unsafe_loads)
    is_notebook = argv[0].endswith(".ipynb") and not options.is_module
    if is_notebook:
        import traceback

        sys.excepthook = traceback.print_exception  # Python's own shows only source that it finds on disk.
    # Exceptions are left to reach the interpreter, which then picks the exit status as it does for any script.
    tracebacks.install()
    if options.is_module:
        launch.run_module(argv[0], argv[1:])
    elif is_notebook:
        from stillflow.cli import notebook

        notebook.run(argv[0], argv[1:], python)
    else:
        launch.run_path(argv[0], argv[1:])


def _change_settings(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    from stillflow.backends import gpus
    from stillflow.runtime import settings

    changes = {}
    for name, variable in (("device", settings.DEVICE_VARIABLE), ("native", settings.NATIVE_VARIABLE)):
        if choice := getattr(options, name):
            changes[name] = os.environ[variable] = choice  # Child processes read the variable.
    is_profiled = options.profile or options.trace is not None
    settings.for_new_sessions = dataclasses.replace(settings.for_new_sessions, profile=is_profiled, **changes)
    if options.check_numerics:
        from stillflow.runtime.debugging import numerics, probes

        settings.for_new_sessions = probes.observed(settings.for_new_sessions, numerics.check_numerics)
    if options.device == "cuda" and not gpus.may_exist():  # Looking further would fix CUDA_VISIBLE_DEVICES.
        parser.error("--device cuda: this machine has no NVIDIA driver")
    if is_profiled:
        from stillflow.cli import profile

        trace_path = options.trace and os.path.abspath(options.trace)
        if trace_path and (os.path.isdir(trace_path) or not os.access(os.path.dirname(trace_path), os.W_OK)):
            parser.error(f"--trace: {options.trace} cannot be written")
        atexit.register(profile.report, trace_path, os.getpid())


def _detect(parser: argparse.ArgumentParser, options: argparse.Namespace, argv: list[str]) -> tuple[str, int]:
    """Sets the release, says what was chosen, and returns the project's root and its Python."""
    program = programs.of_module(argv[0], argv[1:]) if options.is_module else programs.of_path(argv[0])
    home = program.project
    said = [f"TensorFlow {options.tf} (--tf)", f"Python {options.python} (--python)"]
    if options.tf is None:
        found = release_choice.choose(program.sources, home)
        if found.release == TENSORFLOW_2:
            parser.exit(2, f"stillflow: {wording.tensorflow_2(found, home.root)}\n")
        release, rivals = releases.text(found.release), [releases.text(rival) for rival in found.plausible]
        releases.choose(release, rivals)
        inheritance.pass_on(release, rivals)
        said[0] = wording.release_choice(found, home.root)
    python = options.python
    if python is None:
        choice = python_choice.choose(program.sources, home, program.import_clues)
        python, said[1] = choice.python, wording.python_choice(choice, home.root)
    if (options.tf is None or options.python is None) and (options.is_module or os.path.exists(argv[0])):
        unread = [f"; {os.path.basename(path)} was not read: {why}" for path, why in home.statements.problems.items()]
        print(printable(f"stillflow: {' on '.join(said)}{''.join(unread)}"), file=sys.stderr)
    return home.root, python
