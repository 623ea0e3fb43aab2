import tensorflow as tf

from tests.ops.cases import Case, floats, ints

KINDS = {"reference": False, "resource": True}


def variable(resource, shape=(3, 2), dtype=tf.float32):
    size = tf.TensorShape(shape).num_elements()
    return tf.Variable(tf.reshape(tf.cast(tf.range(1, size + 1), dtype), shape), use_resource=resource, name="v")


def write(function, resource):
    # The product makes a value of what may be the variable itself.
    return lambda x, *others: function(variable(resource, dtype=x.dtype), x, *others) * 1


def scatter(method, resource):
    return write(lambda v, x, rows: getattr(v, method)(tf.IndexedSlices(x, rows)), resource)


def scatter_nd(method, resource):
    return write(lambda v, x, places: getattr(v, method)(places, x), resource)


def reshaped(x):
    return tf.assign(tf.Variable([1.0], validate_shape=False), x, validate_shape=False) * 1


def rows_of(kind, resource):
    def case(name, function, *inputs, **options):
        return Case(f"{name}, {kind}", function, *inputs, order=0, **options)

    both = ("float32", "int32")
    yield case("assign", write(tf.assign, resource), floats(3, 2), dtypes=both)
    yield case("assign_add", write(tf.assign_add, resource), floats(3, 2), dtypes=both, runs=2)
    yield case("assign_sub", write(tf.assign_sub, resource), floats(3, 2), dtypes=both, runs=2)
    yield case("assign_add does not broadcast", write(tf.assign_add, resource), floats(2))
    yield case("assign of another type", lambda x: variable(resource).assign(x), ints(3, 2), modes=("constant",))
    yield case("count_up_to", lambda: variable(resource, (), tf.int32).count_up_to(3), runs=2)
    yield case("count past the limit", lambda: tf.count_up_to(variable(resource, (), tf.int64), 2), runs=2)
    yield case("is initialized", lambda: tf.is_variable_initialized(variable(resource)))
    yield case("is not", lambda: tf.is_variable_initialized(tf.Variable(1, collections=[], use_resource=resource)))
    yield case("read", lambda x: variable(resource).read_value() * x, floats(2))
    yield case("gather_nd", lambda places: tf.gather_nd(variable(resource), places), [[2, 0], [0, 1]])
    for method in ("scatter_update", "scatter_add", "scatter_sub", "scatter_mul", "scatter_div"):
        yield case(method, scatter(method, resource), floats(2, 2, low=1.0), [2, 0], runs=2)
    for method in ("scatter_min", "scatter_max"):
        yield case(method, scatter(method, resource), floats(2, 2, low=1.0, high=6.0), [2, 0])
    for method in ("scatter_nd_update", "scatter_nd_add", "scatter_nd_sub"):
        yield case(method, scatter_nd(method, resource), floats(2), [[2, 0], [0, 1]])


def shape_behind_handle():
    return tf.raw_ops.VariableShape(input=variable(True).handle)


CASES = [
    *(case for kind, resource in KINDS.items() for case in rows_of(kind, resource)),
    Case("assign of another shape", write(tf.assign, False), floats(2, 3), order=0),
    Case("assign without validate_shape", reshaped, floats(2, 3), order=0),
    Case("assign to a tensor", lambda x: tf.raw_ops.Assign(ref=x, value=x), floats(2), modes=("constant",)),
    Case("assign of strings", lambda x: tf.identity(tf.Variable(["a", "b"]).assign(x)), ["cd", ""]),
    Case("sparse_read", lambda rows: variable(True).sparse_read(rows), [2, 0, 2]),
    Case(
        "batch_scatter_update",
        scatter("batch_scatter_update", False),
        floats(3, 1),
        [[1], [0], [1]],
        order=0,
        modes=("constant", "rank"),
    ),
    Case("VariableShape", shape_behind_handle),
]
