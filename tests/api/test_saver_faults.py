"""Kills a process, or fills the disk, at each step of a save."""

import errno
import itertools
import os
import sys
from unittest import mock

import pytest
import tensorflow as tf

from tests import programs

KILLED_AT_EACH_STEP = """
    import itertools, os, signal, sys
    import tensorflow as tf

    steps = [None, None] if sys.argv[1] == "same" else [1, 2]
    pair = [tf.Variable(1, name="a"), tf.Variable(1, name="b")]
    change, saver = [v.assign(2) for v in pair], tf.train.Saver(max_to_keep=1)
    session = tf.Session()

    def save_until_killed(folder, moment):
        session.run([v.initializer for v in pair])
        saver.save(session, folder + "/m", steps[0])
        session.run(change)
        calls = itertools.count()

        def fatal(function):
            def call(*arguments):
                if next(calls) == moment:
                    os.kill(os.getpid(), signal.SIGKILL)
                return function(*arguments)
            return call

        for name in ["fsync", "replace", "link", "remove"]:
            setattr(os, name, fatal(getattr(os, name)))
        saver.save(session, folder + "/m", steps[1])

    for moment in itertools.count():
        if not (child := os.fork()):
            save_until_killed("run%02d" % moment, moment)
            os._exit(0)
        if (status := os.waitpid(child, 0)[1]) != signal.SIGKILL:
            sys.exit(status != 0)
"""


def latest_values(folder):
    prefix = tf.train.latest_checkpoint(folder)
    with open(f"{prefix}.meta", "rb") as file:
        assert tf.MetaGraphDef.FromString(file.read()).saver_def.restore_op_name == "save/restore_all"
    return [tf.train.load_variable(prefix, name) for name in "ab"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
@pytest.mark.parametrize("prefix", ["same", "new"])
def test_a_killed_save_leaves_a_whole_checkpoint(tmp_path, prefix):
    programs.output(programs.run_source(tmp_path, KILLED_AT_EACH_STEP, prefix))
    found = [latest_values(folder) for folder in sorted(tmp_path.glob("run*"))]
    assert len(found) > 10
    assert [values for values, _ in itertools.groupby(found)] == [[1, 1], [2, 2]]


@pytest.mark.parametrize("failing", ["data", "index", "meta", "state"])
def test_a_full_disk_raises_and_costs_no_checkpoint(tmp_path, failing):
    pair = [tf.Variable(1, name=name) for name in "ab"]
    saver, session = tf.train.Saver(max_to_keep=1), tf.Session()
    session.run(tf.global_variables_initializer())
    first = saver.save(session, tmp_path / "m", 1)
    session.run([variable.assign(2) for variable in pair])
    files = iter(["data", "index", "meta", "state"])

    def fsync(descriptor):
        if os.path.isfile(descriptor) and next(files) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")

    with mock.patch.object(os, "fsync", fsync), pytest.raises(tf.errors.ResourceExhaustedError, match="No space"):
        saver.save(session, tmp_path / "m", 2)
    assert latest_values(tmp_path) == [1, 1]
    assert saver.last_checkpoints == [first]
    assert not list(tmp_path.glob("*.tmp-*"))
    saver.save(session, tmp_path / "m", 2)
    assert latest_values(tmp_path) == [2, 2]
    assert not tf.train.checkpoint_exists(first)
