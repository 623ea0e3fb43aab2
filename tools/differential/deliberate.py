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
    sign: str = ""  # searched for in the text that `reason_for` puts together


_NUMBERS = "value|gradient"
_LENIENT = "accepted|error class"
_NOT_FINITE = r"[\[( -]np\.(nan|inf)[],)].*, None, "  # among the inputs
_OF_A_GRADIENT = r"^\w+ (gradient |.*gradients_of)"
_ORDERING = r"sparse.m..imum|.*(m(ax|in)\b|max_pool|top_k|sort|crf_decode|greedy).*|nn.(pool|dilation2d|erosion2d)"
_OF_MANY_STEPS = (
    r".*(conv|norm|lrn|elu|fft|bessel|svd|qr|cholesky|eigvals).*|(image|metrics|linalg|distributions)\..*|matrix_.*"
)

RULES = {
    # Other numbers
    "NaN in an order": Rule(_ORDERING, _NUMBERS, _NOT_FINITE),
    "how far a NaN spreads": Rule(_OF_MANY_STEPS, f"{_NUMBERS}|accepted|refused", _NOT_FINITE),
    "function of an infinity": Rule("rsqrt|lgamma", _NUMBERS, _NOT_FINITE),
    "gradient at a kink or an edge": Rule("image.rgb_to_hsv|norm/matrix|acosh|betainc", _NUMBERS, _OF_A_GRADIENT),
    "order of a sparse gradient's rows": Rule("nn.(nce|sampled_softmax)_loss", "value", "gradients_of"),
    "pixel rounded the other way": Rule(r"image.(adjust|random)_(hue|saturation|contrast)", "value", r"here: \S+ uint"),
    "rows touched by a branch in a loop": Rule("program/training", "accepted", "does not start with segment_ids"),
    "text of an empty tensor": Rule("strings.format", "value", r"np.zeros"),
    # Corrected results
    "mean of narrow integers": Rule("reduce_mean|keras.backend.mean", "value", r"np.u?int"),
    "complex gradient": Rule("matrix_determinant|linalg.slogdet|cumprod", "gradient", "complex"),
    "gradient of an adjoint's inverse": Rule("matrix_inverse", _NUMBERS, _OF_A_GRADIENT + r".*, True[,)]"),
    "second derivative of a determinant": Rule("matrix_determinant|linalg.slogdet", "gradient", "gradients_of"),
    "second derivative by labels": Rule(".*softmax_cross_entropy.*", "gradient", r"gradients_of.*\nhere: \[0\]"),
    "gradient of another shape than its input": Rule("atan2|sparse_to_dense", "gradient", r"here: (?!.* at )"),
    "gradient of a bias on the last axis but one": Rule("nn.bias_add/NCHW", "gradient", r"there: .* 0\.0"),
    "gradient of an empty result": Rule(r"sparse_segment.*|.*conv.*", "gradient", r"here: \S+ \S+( -?0\.0)+ at"),
    "moments over no axes": Rule("nn.(weighted_)?moments", "value", r"here: (?!.* at )"),
    "logarithm of an underflow": Rule("nn.ctc_loss|distributions.Bernoulli.*", _NUMBERS, "there: .*(inf|nan)"),
    "negative axis of batch_dot": Rule("keras.backend.batch_dot", _NUMBERS, "-1"),
    "negative length of a substring": Rule("substr", "value", "UTF8_CHAR(.|\n)*there: \\S+( b'')+$"),
    "guessed shape of a split": Rule("split/sizes", "vague shape", r", x\d\), "),
    "flip of a batch of unknown rank": Rule(r"image\..*(flip|rot90|transpose).*", _NUMBERS, r"\['unknown'"),
    "box of no area": Rule("image.non_max_suppression", "value", r"there: .* (\d+) \1\b"),
    # Accepted here, refused there
    "a gradient that it lacks": Rule(".*", "accepted|gradient", r"there: (Lookup|NotImpl|object\[\] None)"),
    "no kernel there": Rule(
        ".*", _LENIENT, "there: (Unimplemented|Internal|.*(No OpKernel|No registered|R0With|2 root))"
    ),
    "a dtype or form that it does not take": Rule(".*", _LENIENT, "there: (Type|Attribute|Index)Error"),
    "a sound call that it cannot build": Rule(".*", _LENIENT, "^sound(.|\n)*there: ValueError"),
    "a sound call that it cannot run": Rule("nn.(log_)?softmax|(arg)?sort|gather/batch", "accepted", "^sound"),
    "an empty or scalar input that it refuses": Rule(".*", "accepted", r"here: \w+\[(\d+, )*0\b|dimensions: 0"),
}


def reason_for(trial: Trial, found: Difference) -> str | None:
    text = (
        f"{'spoiled' if trial.is_spoiled else 'sound'} {found.kind} {trial}\nhere: {found.ours}\nthere: {found.theirs}"
    )
    for reason, rule in RULES.items():
        if re.fullmatch(rule.ops, trial.op) and re.fullmatch(rule.kinds, found.kind) and re.search(rule.sign, text):
            return reason
    return None
