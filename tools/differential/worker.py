"""Runs trials, a line of JSON in and a line out, on whichever `tensorflow` this Python has."""

from __future__ import annotations

import json
import os
import resource
import signal
import sys
import warnings
from typing import Any, TextIO

import tensorflow as tf

from tests.ops import cases

_MOST_SECONDS = 120
_MOST_BYTES = 4 << 30


def answer(row: str, known: list[Any]) -> dict[str, Any]:
    # TensorFlow's graph rewrites take most of its time on graphs this small, and turn NaN * 0 into 0.
    config = tf.ConfigProto(inter_op_parallelism_threads=1, intra_op_parallelism_threads=1)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    try:
        seen = cases.observe(eval(row, dict(vars(cases))), None, known, config)
    except Exception as error:
        seen = {"run_error": type(error).__name__, "error": error}
    if "error" in seen:
        error = seen["error"]
        seen["error"] = f"{type(error).__name__}: {' '.join(str(getattr(error, 'message', error)).split()):.240}"
    return seen


def serve(replies: TextIO) -> None:
    for line in sys.stdin:
        signal.alarm(_MOST_SECONDS)
        print(json.dumps(answer(*json.loads(line)), default=cases.encode), file=replies, flush=True)
        signal.alarm(0)


def main() -> None:
    """Trials run in a child, so that a crash or a hang costs one trial and no new import."""
    resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))
    warnings.simplefilter("ignore")
    tf.get_logger().setLevel("FATAL")
    replies, sys.stdout = sys.stdout, sys.stderr
    while True:
        if not os.fork():
            serve(replies)
            os._exit(0)
        status = os.wait()[1]
        if not status:
            return
        print(
            json.dumps({"crash": status, "error": f"the process ended with status {status}"}), file=replies, flush=True
        )


if __name__ == "__main__":
    main()
