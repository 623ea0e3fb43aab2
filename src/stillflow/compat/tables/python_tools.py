"""The helpers for plain Python that libraries take from `tensorflow.python.util`."""

from stillflow.compat.rows import Fallback, Row

ROWS = [
    Row("api.platform.decorators", into="python.util.tf_decorator", names="TFDecorator make_decorator unwrap"),
    Row("api.platform.decorators", into="python.util.tf_contextlib", names="contextmanager"),
    Row(
        "api.platform.inspection",
        into="python.util.tf_inspect",
        names="""ArgSpec getargspec getfullargspec getcallargs getfile getsource getsourcefile getsourcelines isbuiltin
        isclass isfunction isgenerator ismethod isroutine""",
    ),
    Fallback("inspect", into="python.util.tf_inspect"),
    Row(
        "api.platform.module_contents",
        into="python.util.all_util",
        names="make_all remove_undocumented reveal_undocumented",
    ),
    Fallback("tensorflow", into="python.ops.standard_ops"),
]
