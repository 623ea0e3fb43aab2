import importlib.util
import inspect
import pickle
import sys
from unittest import mock

import absl.flags
import pytest
import tensorflow as tf

import stillflow
from tests.programs import output, python, write


def test_an_alias_is_the_same_module():
    import tensorflow.compat.v1 as v1
    import tensorflow.compat.v1.io.gfile
    from tensorflow.compat.v1.app import flags
    from tensorflow.python.platform import flags as internal_flags

    assert v1 is tf is tensorflow
    assert sys.modules["tensorflow.compat.v1.io.gfile"] is tf.io.gfile
    assert flags is internal_flags is tf.flags
    assert (tf.__spec__.name, flags.__name__) == ("tensorflow", "tensorflow.flags")


def test_star_and_dir_list_names_submodules_and_fallbacks():
    scope = {}
    exec("from tensorflow.app import *; from tensorflow.flags import *", scope)
    assert (scope["run"], scope["flags"], scope["DEFINE_enum"]) == (tf.app.run, tf.flags, absl.flags.DEFINE_enum)
    assert scope["FLAGS"] is not absl.flags.FLAGS
    assert {"gfile", "VERSION", "__version__"} <= set(dir(tf))


@pytest.mark.parametrize(
    ("statement", "error"),
    [
        ("tf.gfile.absent", AttributeError),
        ("import tensorflow.gfile.absent", ModuleNotFoundError),
        ("from tensorflow.gfile import absent", ImportError),
        ("from tensorflow.gfile.absent.deeper import name", ModuleNotFoundError),
    ],
)
def test_a_missing_name_is_called_our_gap(statement, error):
    with pytest.raises(error, match="stillflow does not provide tensorflow.gfile.absent"):
        exec(statement, {"tf": tf})


@pytest.mark.parametrize(
    ("statement", "area"),
    [
        ("tf.contrib.eager.Network", "Eager execution"),
        ("tf.contrib.tpu.rewrite", "TPU programs"),
        ("from tensorflow.contrib.tpu.python.tpu import tpu_feed", "TPU programs"),
        ("tf.python.ops.control_flow_ops.ControlFlowContext", "TPU programs"),
        ("tf.lite.TFLiteConverter", "TF Lite"),
        ("tf.contrib.lite.Interpreter", "TF Lite"),
        ("tf.sysconfig.get_include()", "compiled for TensorFlow"),
    ],
)
def test_a_name_that_is_left_out_on_purpose_says_so(statement, area):
    with pytest.raises((AttributeError, ImportError), match=f"{area} (is|are) out of scope"):
        exec(statement, {"tf": tf})


def test_probes_get_quiet_answers():
    assert not hasattr(tf, "absent")
    assert not hasattr(tf.flags, "__file__")
    assert importlib.util.find_spec("tensorflow.absent") is None
    assert importlib.util.find_spec("tensorflow.python.lib.io.file_io") is not None
    assert __import__("tensorflow.gfile", fromlist=[""]) is tf.gfile
    assert inspect.getmodule(compile("", "nowhere.py", "exec")) is None


def test_names_can_be_patched():
    with mock.patch("tensorflow.gfile.Exists", return_value="patched"):
        assert tf.compat.v1.gfile.Exists("absent") == "patched"
    assert tf.gfile.Exists("absent") is False


def test_names_pickle_and_load_from_tensorflows_paths():
    for value in (tf.gfile.Exists, tf.errors.NotFoundError, tf.flags.DEFINE_bool):
        assert pickle.loads(pickle.dumps(value)) is value
    assert pickle.loads(b"ctensorflow.python.framework.errors_impl\nOpError\n.") is tf.OpError


def test_a_name_loads_on_first_use_and_is_kept():
    source = """if True:
        import stillflow, sys
        stillflow.install()
        from tensorflow import gfile
        def state():
            print("stillflow.api.platform.gfile" in sys.modules, "Glob" in vars(gfile))
        dir(gfile), state(), gfile.Glob, state()
    """
    assert output(python("-c", source)).split() == ["False", "False", "True", "True"]


def test_installing_again_changes_nothing():
    finders = list(sys.meta_path)
    stillflow.install()
    assert sys.meta_path == finders


def test_the_version_follows_the_release():
    source = """if True:
        import stillflow
        for release in (None, "1.4", None):
            stillflow.install(tf=release)
            import tensorflow as tf
            print(*{tf.__version__, tf.VERSION, tf.version.VERSION})
    """
    assert output(python("-c", source)).split() == ["1.15.5", "1.4.1", "1.4.1"]


def test_another_tensorflow_is_hidden_unless_already_imported(tmp_path):
    write(tmp_path / "tensorflow/__init__.py", "VERSION = 'other'")
    early = python(
        "-c", "import stillflow; stillflow.install(); import tensorflow as t; print(t.VERSION)", cwd=tmp_path
    )
    late = python("-c", "import tensorflow, stillflow; stillflow.install()", cwd=tmp_path)
    assert output(early) == "1.15.5"
    assert "RuntimeError: Another TensorFlow is already imported" in late.stderr


def test_graph_mode_is_the_only_mode():
    tf.disable_v2_behavior()
    tf.disable_eager_execution()
    for enable in (tf.enable_eager_execution, tf.enable_v2_behavior):
        with pytest.raises(NotImplementedError, match="stillflow does not support eager execution"):
            enable()
    assert tf.executing_eagerly() is False
