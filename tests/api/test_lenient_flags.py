"""`tf.flags` before 1.5. The values are those of TensorFlow 0.12.1."""

import argparse
import copy
import sys

import pytest
import tensorflow as tf

from stillflow.api.platform import lenient_flags


@pytest.fixture
def flags(release, monkeypatch):
    release("1.4")
    monkeypatch.setattr(lenient_flags, "_parser", argparse.ArgumentParser())
    monkeypatch.setattr(lenient_flags, "_required", [])
    monkeypatch.setattr(lenient_flags, "FLAGS", lenient_flags.LenientFlags())
    monkeypatch.setattr(sys, "argv", ["program"])
    tf.app.flags.DEFINE_integer("steps", 1e3, "100% of them")
    tf.app.flags.DEFINE_string("size", 5, "")
    tf.app.flags.DEFINE_float("learning_rate", 1, "")
    tf.app.flags.DEFINE_bool("train", None, "")
    return tf.app.flags.FLAGS


def test_unknown_flags_ill_typed_defaults_and_new_attributes(flags):
    sys.argv += ["--learn", "2", "--unknown=1"]
    flags.extra = "x"
    assert vars(flags)["__flags"] == {"steps": 1e3, "size": 5, "learning_rate": 2.0, "train": None, "extra": "x"}
    assert copy.deepcopy(flags).extra == "x"
    assert not hasattr(flags, "unknown")


@pytest.mark.parametrize(
    ("line", "value"),
    [("--train", True), ("--train false", False), ("--train=T", True), ("--train=yes", False), ("--notrain", False)],
)
def test_booleans(flags, line, value):
    sys.argv += line.split()
    assert flags.train is value


def test_app_run_hands_main_the_rest(flags):
    with pytest.raises(SystemExit) as raised:
        tf.app.run(lambda argv: (argv, flags.steps), ["other", "--steps=3", "--unknown", "file"])
    assert raised.value.code == (["program", "--unknown", "file"], 3)


def test_help_and_bad_values(flags, capsys):
    for line, status in [("--help", 0), ("--steps=1.5", 2)]:
        with pytest.raises(SystemExit, match=str(status)):
            flags._parse_flags([line])
    assert "100% of them" in capsys.readouterr().out


def test_a_required_flag(flags):
    tf.flags.mark_flags_as_required(["steps"])
    tf.flags.mark_flag_as_required("train")
    with pytest.raises(AttributeError, match="--train must be specified"):
        flags._parse_flags()
