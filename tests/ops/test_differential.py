"""The tool in tools/differential, with stillflow standing on both sides."""

import json

import pytest
import tensorflow as tf

from tests.ops import cases
from tools.differential import comparison, deliberate, worker
from tools.differential.catalog import CATALOG
from tools.differential.trials import Trial

TRIAL = Trial("nn.relu", "Case('nn.relu', lambda x: tf.nn.relu(x, 'result'), np.float32([[-1, 2]]))", [[None, 2]])
PLANTED = {
    "value": tf.abs,
    "gradient": lambda x: x + tf.stop_gradient(tf.maximum(-x, 0)),
    "dtype": lambda x: tf.cast(tf.maximum(x, 0), tf.float64),
    "no gradient": lambda x: tf.stop_gradient(tf.maximum(x, 0)),
    "vague shape": lambda x: tf.placeholder_with_default(tf.maximum(x, 0), None),
    "refused": lambda x: tf.reshape(x, [3]),
    "name": lambda x: tf.maximum(x, 0),
    None: lambda x: tf.maximum(x, 0, "result"),
}


def answer(trial):
    return json.loads(json.dumps(worker.answer(trial.row, trial.known), default=cases.encode), object_hook=cases.decode)


@pytest.mark.parametrize("kind", PLANTED)
def test_a_planted_difference_is_reported(kind, monkeypatch):
    theirs = answer(TRIAL)
    monkeypatch.setattr(tf.nn, "relu", lambda x, name: PLANTED[kind](x))
    found = comparison.difference(answer(TRIAL), theirs)
    assert (found and found.kind) == kind
    assert not (found and deliberate.reason_for(TRIAL, found))


def test_a_seed_always_gives_the_same_call():
    for draw in list(CATALOG.values())[::40]:
        assert draw(0) == draw(0) != draw(1)
