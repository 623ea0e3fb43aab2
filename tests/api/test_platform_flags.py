from tests.programs import output, run_source

DEFINITIONS = """
import tensorflow as tf
flags = tf.app.flags
FLAGS = flags.FLAGS
flags.DEFINE_integer("steps", 1, "How many steps.")
flags.DEFINE_string(flag_name="log_dir", default_value="logs", docstring="Where to write.")
flags.DEFINE_list("sizes", [], "Layer sizes.")
"""


def test_reading_a_flag_parses_the_command_line(tmp_path):
    source = DEFINITIONS + "print(FLAGS.is_parsed(), FLAGS.steps, FLAGS.is_parsed(), FLAGS.log_dir, FLAGS.sizes)"
    result = run_source(tmp_path, source, "--steps", "5", "--sizes=1,2", "--logtostderr")
    assert output(result) == "False 5 True logs ['1', '2']"


def test_implicit_parsing_refuses_an_unknown_flag(tmp_path):
    result = run_source(tmp_path, DEFINITIONS + "FLAGS.steps", "--stpes=5")
    assert result.returncode == 1
    assert "Unknown command line flag 'stpes'" in result.stderr


def test_flags_are_absls_own(tmp_path):
    source = """
import absl.flags, pickle
FLAGS(["program"])
FLAGS.steps = 9
print(absl.flags.FLAGS.steps, FLAGS["steps"].default, FLAGS.__flags["steps"].value, FLAGS.flag_values_dict()["steps"])
del FLAGS.sizes
print("sizes" in FLAGS, "steps" in dir(FLAGS), len(FLAGS) == len(list(FLAGS)))
try:
    pickle.dumps(FLAGS)
except TypeError:
    print("refused")
"""
    assert output(run_source(tmp_path, DEFINITIONS + source)).splitlines() == ["9 1 9 9", "False True True", "refused"]


def test_app_run_hands_main_the_rest_and_exits_with_its_result(tmp_path):
    source = DEFINITIONS + "def main(argv):\n    print(argv, FLAGS.steps)\n    return 3\ntf.app.run()"
    result = run_source(tmp_path, source, "--steps=2", "--unknown", "file")
    assert (result.returncode, result.stdout) == (3, "['program.py', '--unknown', 'file'] 2\n")


def test_app_run_takes_a_function_and_arguments(tmp_path):
    source = DEFINITIONS + "tf.app.run(main=lambda argv: print(argv, FLAGS.steps), argv=['x', '--steps=4'])"
    assert output(run_source(tmp_path, source, "--steps=2")) == "['x'] 4"


def test_help_lists_the_programs_flags(tmp_path):
    shown = run_source(tmp_path, DEFINITIONS + "tf.app.run(print)", "--help").stdout
    assert "--steps: How many steps." in shown
    assert "--log_dir: Where to write." in shown
