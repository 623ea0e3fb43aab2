"""Prints what each case of a file gives, under stillflow or under the old libraries, so its syntax is also Python 2's.

A file is a preamble, a line of dashes, and a case on each line: statements and then an expression, separated by `; `.
"""

import json
import sys
import warnings

import numpy as np


def described(value):
    if hasattr(value, "to_dict"):
        return [described(list(axis)) for axis in value.axes] + [described(value.values.tolist())]
    if isinstance(value, np.ndarray) or isinstance(value, np.generic):  # noqa: SIM101
        return [value.dtype.name, list(value.shape), described(value.tolist())]
    if isinstance(value, dict):
        return described(sorted(value.items()))
    if isinstance(value, list) or isinstance(value, tuple):  # noqa: SIM101
        return [described(part) for part in value]
    return format(value, ".7g") if isinstance(value, float) else str(value)


def outcome(preamble, case):
    statements, _, expression = case.rpartition("; ")
    namespace = {}
    try:
        exec("\n".join([preamble, statements, "result = " + expression]), namespace)
    except Exception as error:
        return "raises " + type(error).__name__
    return described(namespace["result"])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with open(sys.argv[1]) as file:
        preamble, cases = file.read().split("\n---\n")
    for case in cases.splitlines():
        print(json.dumps([case, outcome(preamble, case)]))
