"""Runs sessions under other settings than a program gets."""

from unittest import mock

from stillflow.runtime import settings

BACKENDS = ("numpy", "torch")


def session_settings(**changes):
    return mock.patch.object(settings, "for_new_sessions", settings.Settings(**changes))
