"""Runs one graph in both tiers."""

import numpy as np
import tensorflow as tf

from tests.sessions import session_settings


def new_session(native="always", **settings):
    with session_settings(native=native, **settings):
        session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session


def newest_tiers(session):
    return list(session._prepared.values())[-1].plan.tiers


def left_to_python(tiers):
    return {step.node.type for program in tiers.programs for step, reason in program.reasons.items() if reason}


def assert_tiers_agree(fetches, feeds, tolerance=1e-5):
    """Runs once for each feed dict, and returns the compiled plan's `Tiers`."""
    native, planned = new_session(), new_session("off")
    for feed in feeds:
        got, want = (tf.nest.flatten(session.run(fetches, feed)) for session in (native, planned))
        for ours, theirs in zip(got, want, strict=True):
            if theirs is not None:
                np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance, strict=True)
    tiers = newest_tiers(native)
    for ours, theirs in zip(*(session.run(tf.global_variables()) for session in (native, planned))):
        np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance, strict=True)
    return tiers
