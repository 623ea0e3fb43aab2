"""Compares stillflow with TensorFlow 1.15 on random calls, and exits with 1 if they differ where they should not.

python -m tools.differential "$(tools/references.sh 1.15)" --seeds 0:20 --ops 'reduce_|nn.conv'
"""

from __future__ import annotations

import argparse
import collections
import contextlib
import json
import re
import sys
from pathlib import Path

import stillflow
from tools.differential import comparison, deliberate
from tools.differential.catalog import CATALOG
from tools.differential.sides import ROOT, Reference, Side


def seed_range(text: str) -> range:
    return range(*map(int, text.split(":")))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("python", help="a Python that has TensorFlow 1.15")
    parser.add_argument(
        "--seeds", type=seed_range, default=range(10), metavar="FIRST:STOP[:STEP]", help="a trial for each op"
    )
    parser.add_argument("--ops", type=re.compile, default="", metavar="REGEX", help="only ops whose names start so")
    parser.add_argument(
        "--cache", type=Path, default=ROOT / "build" / "differential", help="keeps TensorFlow's answers"
    )
    parser.add_argument("--native", choices=["auto", "always"], default="auto", help="`always` compiles every plan")
    parser.add_argument("--backend", choices=["auto", "torch"], default="auto", help="`torch` is what large inputs use")
    arguments = parser.parse_args()
    arguments.names = list(filter(arguments.ops.match, CATALOG))
    if not arguments.names:
        parser.error(f"no op of the catalog starts with {arguments.ops.pattern}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    stillflow.install()
    from tests.ops.cases import decode  # It imports `tensorflow`.

    counts: collections.Counter[str] = collections.Counter()
    ours = Side(sys.executable, "-m", "tools.differential.ours", arguments.backend, arguments.native)
    with contextlib.closing(ours), contextlib.closing(Reference(arguments.python, arguments.cache)) as theirs:
        for seed in arguments.seeds:
            for name in arguments.names:
                trial = CATALOG[name](seed)
                answers = [json.loads(side.answer(trial), object_hook=decode) for side in (ours, theirs)]
                found = comparison.difference(*answers)
                if found is None:
                    outcome = "same values" if "values" in answers[1] else "same error"
                    counts["TensorFlow crashed" if "crash" in answers[1] else outcome] += 1
                    continue
                reason = deliberate.reason_for(trial, found)
                counts[f"deliberate: {reason}" if reason else found.kind] += 1
                if not reason:
                    print(f"# {found.kind}: {name}, seed {seed}\n{trial}")
                    print(f"#  here: {found.ours}\n# there: {found.theirs}\n", flush=True)
    print(f"# {sum(counts.values())} trials of {len(arguments.names)} ops")
    for outcome, count in counts.most_common():
        print(f"# {count:7} {outcome}")
    return int(any(kind in counts for kind in comparison.KINDS))


if __name__ == "__main__":
    sys.exit(main())
