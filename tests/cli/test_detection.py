from tests.programs import output, run_source, stillflow, write

OLD = """
    import tensorflow as tf
    def unused(): tf.mul, xrange
    print(tf.__version__)
    print(7 / 2)
"""


def test_one_line_says_what_was_chosen_and_why(tmp_path):
    result = run_source(tmp_path, OLD)
    assert output(result).split() == ["0.12.1", "3"]
    assert result.stderr == (
        "stillflow: TensorFlow 0.12 (a guess: tf.mul in program.py:3) on Python 2 (xrange in program.py:3)\n"
    )


def test_flags_overrule_the_evidence(tmp_path):
    write(tmp_path / "program.py", OLD)
    result = stillflow("run", "--tf", "1.4", "--python", "3", "program.py", cwd=tmp_path)
    assert (output(result).split(), result.stderr) == (["1.4.1", "3.5"], "")


def test_a_module_is_detected_like_a_script(tmp_path):
    write(tmp_path / "package/tool.py", OLD)
    assert output(stillflow("run", "-m", "package.tool", cwd=tmp_path)).split() == ["0.12.1", "3"]


def test_a_child_inherits_the_guess(tmp_path):
    source = """
        import subprocess, sys, tensorflow as tf
        def unused(): tf.mul
        subprocess.run([sys.executable, "-c", "import tensorflow as tf; print(bool(tf.constant(0)))"])
    """
    result = run_source(tmp_path, source)
    assert output(result) == "True"
    assert "0.12 is a guess" in result.stderr


def test_a_tensorflow_2_program_is_told_so(tmp_path):
    result = run_source(tmp_path, "import tensorflow as tf\nprint('ran')\ndef f(): tf.keras.Model, tf.GradientTape")
    assert (result.returncode, result.stdout) == (2, "")
    assert "this is a TensorFlow 2 program (tf.GradientTape in program.py:3)" in result.stderr
    assert output(stillflow("run", "--tf", "1.15", "program.py", cwd=tmp_path)) == "ran"
