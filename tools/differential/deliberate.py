"""The differences that docs/differences.md and docs/images.md list, as rules."""

from __future__ import annotations

import re
from typing import NamedTuple

from tools.differential.comparison import Difference
from tools.differential.trials import Trial


class Rule(NamedTuple):
    """All three are regular expressions. The first two match whole names."""

    ops: str
    kinds: str
    sign: str = ""  # searched for in the trial's text and then both answers


_NUMBERS = "value|gradient"

RULES = {
    "no kernel there": Rule(".*", "accepted|error class", "No OpKernel was registered|No registered '"),
    "NaN in a reduction": Rule("reduce_m(ax|in)|argm(ax|in)", _NUMBERS, "np.nan"),
    "lrn of an infinity or NaN": Rule("nn.lrn", _NUMBERS, "np.(nan|inf)"),
    "mean of narrow integers": Rule("reduce_mean", "value", r"np.u?int"),
}


def reason_for(trial: Trial, found: Difference) -> str | None:
    text = f"{trial}\nhere: {found.ours}\nthere: {found.theirs}"
    for reason, rule in RULES.items():
        if re.fullmatch(rule.ops, trial.op) and re.fullmatch(rule.kinds, found.kind) and re.search(rule.sign, text):
            return reason
    return None
