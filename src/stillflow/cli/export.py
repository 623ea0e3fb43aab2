"""`stillflow export`."""

from __future__ import annotations

import argparse
import functools
import math
import os
import re
import sys
from collections.abc import Iterator
from typing import Any

from stillflow.formats.terminal import printable
from stillflow.graph.errors import OpError, file_errors


def add_command(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = commands.add_parser(
        "export",
        help="write a checkpoint's tensors as safetensors or .npz",
        description="Writes a checkpoint's tensors under their own names, with partitioned variables joined.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "checkpoint", metavar="CHECKPOINT", help="a prefix, one of its files, its folder or a SavedModel"
    )
    parser.add_argument("output", metavar="OUTPUT", help="a name that ends in .safetensors or .npz")
    parser.add_argument("--exclude", metavar="REGEX", help="leave out the names in which this is found, such as /Adam")
    parser.add_argument("--force", action="store_true", help="replace OUTPUT if it exists")
    parser.set_defaults(handler=functools.partial(_export, parser))


def _export(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    if not options.output.endswith((".safetensors", ".npz")):
        parser.error("OUTPUT must end in .safetensors or .npz")
    if os.path.lexists(options.output) and not options.force:
        parser.exit(2, printable(f"stillflow: {options.output} exists. Pass --force to replace it.") + "\n")
    try:
        count = _write(options.checkpoint, options.output, options.exclude)
    except re.error as error:
        parser.error(f"--exclude is not a regular expression: {error}")
    except (OpError, ValueError, NotImplementedError) as error:
        parser.exit(2, printable(f"stillflow: {error}") + "\n")
    print(printable(f"Wrote {count} tensor{'s' * (count != 1)} to {options.output}"))


def _write(source: str, output: str, exclude: str | None) -> int:
    # Imported here, since every `stillflow run` loads this module.
    from stillflow.cli.contents.finding import find_checkpoint
    from stillflow.formats import atomic
    from stillflow.formats.checkpoints import CheckpointReader, exports

    reader = CheckpointReader(find_checkpoint(source))
    tensors = _read(reader, [name for name in reader.names() if not (exclude and re.search(exclude, name))])
    with file_errors(output), atomic.temporary_beside(output) as temporary:
        os.makedirs(os.path.dirname(output) or os.curdir, exist_ok=True)
        if output.endswith(".npz"):
            with atomic.synced_file(temporary) as file:
                count = exports.write_npz(file, tensors, _note)
        else:
            count = exports.write_safetensors(temporary, tensors, _note)
        atomic.rename(temporary, output)
    return count


def _read(reader: Any, names: list[str]) -> Iterator[tuple[str, Any]]:
    """A progress bar appears on a terminal once this has taken a moment."""
    from tqdm import tqdm

    sizes = {name: math.prod(reader.shape(name)) for name in names}
    with tqdm(total=sum(sizes.values()), unit=" values", unit_scale=True, delay=0.2, disable=None, leave=False) as bar:
        for name, size in sizes.items():
            if reader.dtype(name).is_numpy_compatible:
                yield name, reader.read(name)
            else:
                _note(f"{name!r} is left out: a {reader.dtype(name).name} tensor is no array.")
            bar.update(size)


def _note(message: str) -> None:
    from tqdm import tqdm

    tqdm.write(f"stillflow: {message}", sys.stderr)
