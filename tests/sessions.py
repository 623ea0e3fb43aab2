"""Runs sessions under other settings than a program gets."""

from unittest import mock

import numpy as np

from stillflow.graph import nest
from stillflow.runtime import settings, source
from stillflow.runtime.lifetimes import Lifetimes

BACKENDS = ("numpy", "torch")


def session_settings(**changes):
    return mock.patch.object(settings, "for_new_sessions", settings.Settings(**changes))


def fresh_outputs_checked():
    """Makes a kernel fail if it is declared `fresh` but returns memory that an input or another output has.

    The planner writes over such outputs, so that would give wrong numbers.
    """
    real = source.dispatch

    def dispatch(call, chosen_settings, lifetimes):
        if not call.rule.traits.fresh:
            return real(call, chosen_settings, lifetimes)
        chosen = real(call, chosen_settings, Lifetimes([], ()))

        def checked(*arguments):
            results = chosen.function(*arguments)
            held = [getattr(each, "value", each) for each in nest.flatten(arguments)]
            for result in nest.flatten(results):
                if isinstance(result, np.ndarray) and result.size:
                    assert result.flags.writeable and not (result.size > 1 and 0 in np.squeeze(result).strides)
                    assert not any(isinstance(each, np.ndarray) and np.may_share_memory(each, result) for each in held)
                    held.append(result)
            return results

        return chosen._replace(function=checked)

    return mock.patch.object(source, "dispatch", dispatch)
