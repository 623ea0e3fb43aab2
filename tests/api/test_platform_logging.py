import datetime
import re

import tensorflow as tf
from tensorflow.python.platform import tf_logging

from tests.programs import run_source


def test_format_and_default_level(tmp_path):
    source = """
        import tensorflow as tf
        tf.logging.info("hidden")
        tf.logging.warn("%d%%", 5)
        tf.logging.fatal("100%")
        tf.logging.set_verbosity(tf.logging.DEBUG)
        tf.logging.debug(tf.logging.get_verbosity())
        tf.logging.flush()
    """
    choice, *lines = run_source(tmp_path, source).stderr.splitlines()
    assert choice.startswith("stillflow: ")
    assert lines == ["WARNING:tensorflow:5%", "CRITICAL:tensorflow:100%", "DEBUG:tensorflow:10"]


def test_counted_messages_are_counted_by_line(caplog):
    for turn in range(5):
        tf.logging.log_every_n(tf.logging.ERROR, "every %d", 3, turn)
        tf.logging.log_first_n(tf.logging.ERROR, "first %d", 2, turn)
        tf.logging.log_if(tf.logging.ERROR, "if %d", turn == 4, turn)
    assert caplog.messages == ["every 0", "first 0", "first 1", "every 3", "if 4"]


def test_a_record_names_the_caller(caplog):
    tf.logging.error("failed")
    (record,) = caplog.records
    assert (record.name, record.funcName) == (tf.get_logger().name, "test_a_record_names_the_caller")


def test_glog_prefix():
    moment = datetime.datetime(2019, 3, 4, 5, 6, 7, 500000).timestamp()
    prefix = tf_logging.google2_log_prefix(tf.logging.WARN, moment, ("a/b.py", 8))
    assert re.fullmatch(r"W0304 05:06:07.500000 +\d+ b.py:8\] ", prefix)
