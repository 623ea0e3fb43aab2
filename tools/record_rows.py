"""Records what real TensorFlow does with the test rows of tests/ops/rows.

PYTHON_WITH_TENSORFLOW_1_15 tools/record_rows.py [FAMILY...]
"""

import importlib
import json
import os
import sys
import warnings
from pathlib import Path


def record(cases, case, dtype):
    entry = {}
    for mode in case.modes:
        seen = cases.observe(case, dtype, mode)
        entry[mode] = seen.get("build_error") or {key: seen[key] for key in ("shapes", "run_error") if key in seen}
        for key in ("values", "variables", "gradients"):
            if key in seen:
                entry.setdefault(key, seen[key])
        # A row that fails by mistake would be recorded as a test of that failure, so each one is shown.
        if "error" in seen and (mode == case.modes[0] or "values" in entry):
            stage = "gradient" if "values" in seen else "run" if "shapes" in seen else "build"
            message = " ".join(str(seen["error"]).split())
            print(f"  {case.name}/{dtype} [{mode}] {stage}: {type(seen['error']).__name__}: {message:.130}")
    return entry


def main(families):
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    warnings.simplefilter("ignore")
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    cases = importlib.import_module("tests.ops.cases")
    cases.tf.logging.set_verbosity(cases.tf.logging.FATAL)
    for family in families or cases.families():
        print(family)
        lines = [
            json.dumps(key) + ":" + json.dumps(record(cases, case, dtype), default=cases.encode, separators=",:")
            for key, (case, dtype) in cases.cases_of(family).items()
            if case.want is None
        ]
        (cases.RECORDED / f"{family}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(sys.argv[1:])
