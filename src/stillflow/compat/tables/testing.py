"""`tf.test`."""

from stillflow.compat.rows import Fallback, Row

_TEST = "test python.platform.test"
_GOOGLETEST = "python.platform.googletest"
_BENCHMARK = "python.platform.benchmark"
_UTIL = "python.framework.test_util"

ROWS = [
    Row("api.testing.case", into=_TEST, names="TestCase=TensorFlowTestCase"),
    Row("api.testing.benchmarks", into=f"{_TEST} {_GOOGLETEST} {_BENCHMARK}", names="Benchmark"),
    Row("api.testing.benchmarks", into=_BENCHMARK, names="TensorFlowBenchmark=Benchmark"),
    Row("api.testing.benchmarks", into=f"test {_BENCHMARK}", names="benchmark_config"),
    Row("api.testing.stubs", into=f"{_TEST} {_GOOGLETEST}", names="StubOutForTesting"),
    Row("api.testing.environment", into=f"{_TEST} {_GOOGLETEST}", names="test_src_dir_path=source_path"),
    Row("api.testing.graphs", into=f"{_TEST} {_UTIL}", names="assert_equal_graph_def"),
    Row(
        "api.testing.graphs",
        into=_UTIL,
        names="""assert_equal_graph_def_v1=assert_equal_graph_def assert_meta_graph_protos_equal assert_ops_in_graph
        get_node_def_from_graph""",
    ),
    Row(
        "api.testing.decorators",
        into=_UTIL,
        names="""run_in_graph_and_eager_modes run_all_in_graph_and_eager_modes build_as_function_and_v1_graph
        run_gpu_only run_cuda_only=run_gpu_only skip_if for_all_test_methods generate_combinations_with_testcase_name
        run_deprecated_v1=in_graph_mode deprecated_graph_mode_only=in_graph_mode also_run_as_tf_function=in_graph_mode
        enable_c_api=in_graph_mode with_c_api=in_graph_mode disable_c_api=in_graph_mode enable_c_shapes=in_graph_mode
        with_c_shapes=in_graph_mode enable_control_flow_v2=in_graph_mode with_control_flow_v2=in_graph_mode
        enable_output_all_intermediates=in_graph_mode use_deterministic_cudnn=in_graph_mode
        run_v1_only=in_graph_mode_because disable_control_flow_v2=in_graph_mode_because
        disable_xla=in_graph_mode_because disable_all_xla=in_graph_mode_because no_xla_auto_jit=in_graph_mode_because
        xla_allow_fallback=in_graph_mode_because enable_tf_xla_constant_folding=in_graph_mode_because
        run_v2_only=needs_eager_mode assert_no_new_pyobjects_executing_eagerly=needs_eager_mode
        assert_no_new_tensors=needs_eager_mode assert_no_garbage_created=needs_eager_mode""",
    ),
    Row(
        "api.testing.placement",
        into=_UTIL,
        names="""device use_gpu force_gpu force_cpu is_xla_enabled=is_absent IsMklEnabled=is_absent
        GpuSupportsHalfMatMulAndConv=is_present CudaSupportsHalfMatMulAndConv=is_present""",
    ),
    Row("api.devices", into=_UTIL, names="IsGoogleCudaEnabled=is_built_with_cuda IsBuiltWithROCm=is_built_with_rocm"),
    Row(
        "api.testing.layouts",
        into=_UTIL,
        names="""NHWCToNCHW=channels_first NCHWToNHWC=channels_last NHWCToNCHW_VECT_C=into_lanes
        NCHW_VECT_CToNHWC=out_of_lanes""",
    ),
    Row(
        "api.testing.gradients",
        into="python.ops.gradient_checker_v2",
        names="compute_gradient=compute_gradient_of_function max_error",
    ),
    Row(
        "api.testing.decorators",
        into="contrib.eager contrib.eager.python.tfe",
        names="""run_test_in_graph_and_eager_modes=run_in_graph_and_eager_modes
        run_all_tests_in_graph_and_eager_modes=run_all_in_graph_and_eager_modes""",
    ),
    Row("api.testing.combinations", into="python.framework.combinations", names="combine times generate NamedObject"),
    Row("api.testing.case", into=_UTIL, names="TensorFlowTestCase"),
    Row("api.testing.environment", into=_TEST, names="main mock get_temp_dir"),
    Row(
        "api.devices",
        into=_TEST,
        names="is_built_with_cuda is_built_with_gpu_support=is_built_with_cuda is_built_with_rocm",
    ),
    Row("api.devices", into=f"{_TEST} {_UTIL}", names="is_gpu_available gpu_device_name"),
    Row("api.testing.environment", into=_GOOGLETEST, names="main GetTempDir=get_temp_dir"),
    Fallback("absl.testing.absltest", into=f"{_GOOGLETEST} python.platform.test"),
    Row(
        "api.testing.gradients",
        into=f"{_TEST} python.ops.gradient_checker",
        names="compute_gradient compute_gradient_error",
    ),
]
