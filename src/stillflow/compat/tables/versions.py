"""The version, and the switches of half-ported programs."""

from stillflow.compat.rows import Alias, Row

ROWS = [
    Alias("tf", into="compat.v1"),
    Row(
        "api.platform.version",
        into="tf version python.framework.versions",
        names="VERSION GIT_VERSION GRAPH_DEF_VERSION",
        cached=False,
    ),
    Row(
        "api.platform.version",
        into="tf python.framework.versions",
        names="__version__=VERSION __git_version__=GIT_VERSION",
        cached=False,
    ),
    Row(
        "api.platform.version",
        into="tf version python.framework.versions",
        names="COMPILER_VERSION GRAPH_DEF_VERSION_MIN_CONSUMER GRAPH_DEF_VERSION_MIN_PRODUCER",
    ),
    Row("api.platform.modes", into="tf python.eager.context", names="executing_eagerly"),
    Row("api.platform.modes", into="python.eager.context", names="graph_mode"),
    Row(
        "api.platform.modes",
        into="tf python.framework.ops",
        names="enable_eager_execution disable_eager_execution=keep_v1_behavior",
    ),
    Row(
        "api.platform.modes",
        into="tf",
        names="""enable_v2_behavior disable_v2_behavior=keep_v1_behavior
        disable_tensor_equality=keep_v1_behavior""",
    ),
]
