"""`tf.test`."""

from stillflow.compat.rows import Fallback, Row

_TEST = "test python.platform.test"
_GOOGLETEST = "python.platform.googletest"
_UTIL = "python.framework.test_util"

ROWS = [
    Row("api.testing.case", into=_TEST, names="TestCase=TensorFlowTestCase"),
    Row("api.testing.benchmarks", into=f"{_TEST} python.platform.benchmark", names="Benchmark"),
    Row("api.testing.case", into=_UTIL, names="TensorFlowTestCase"),
    Row("api.testing.environment", into=_TEST, names="main mock get_temp_dir"),
    Row(
        "api.devices",
        into=_TEST,
        names="is_built_with_cuda is_built_with_gpu_support=is_built_with_cuda is_built_with_rocm",
    ),
    Row("api.devices", into=f"{_TEST} {_UTIL}", names="is_gpu_available gpu_device_name"),
    Row("api.testing.environment", into=_GOOGLETEST, names="main GetTempDir=get_temp_dir"),
    Fallback("absl.testing.absltest", into=_GOOGLETEST),
    Row(
        "api.testing.gradients",
        into=f"{_TEST} python.ops.gradient_checker",
        names="compute_gradient compute_gradient_error",
    ),
]
