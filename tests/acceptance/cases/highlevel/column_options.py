# tensorflow: 1.15
"""Every kind of feature column, new and old, with the names of the variables that the models make."""

import numpy as np
import tensorflow as tf
from report import report, report_error

new, old = tf.feature_column, tf.contrib.layers
with open("words.txt", "w") as target:
    target.write("red\nblue\ngreen")


def features():
    return {
        "size": tf.constant([[-1.0, 0.0], [0.5, 2.0], [1.0, 1.0]]),
        "age": tf.constant([3, 40, 7]),
        "colour": tf.constant([["red", "mauve"], ["", ""], ["blue", "blue"]]),
        "trim": tf.constant(["green", "red", "teal"]),
        "amount": tf.constant([[2.0, 0.5], [0.0, 0.0], [1.0, 3.0]]),
        "shop": tf.SparseTensor([[0, 0], [2, 0], [2, 1]], np.int64([1, 9, 0]), [3, 2]),
        "prices": tf.SparseTensor([[0, 0], [2, 0], [2, 1]], [1.0, 2.0, 3.0], [3, 2]),
    }


def show(label, build):
    with tf.Graph().as_default(), tf.Session() as sess:
        result = build(features())
        variables = sorted(tf.global_variables(), key=lambda variable: variable.name)
        sess.run(tf.tables_initializer())
        for number, variable in enumerate(variables):
            shape = variable.shape.as_list()
            variable.load(np.cos(number + np.arange(np.prod(shape))).reshape(shape))
        report(label, sess.run(result))
        report(label + " variables", [[each.name, each.shape.as_list(), each.trainable] for each in variables])
        report(label + " model variables", len(tf.model_variables()))


size = new.numeric_column("size", 2, default_value=1, normalizer_fn=lambda x: x * 2)
age = new.numeric_column("age", dtype=tf.int32)
band = new.bucketized_column(size, [0, 2])
colour = new.categorical_column_with_vocabulary_file("colour", "words.txt")
trim = new.categorical_column_with_vocabulary_file("trim", "words.txt", 2, num_oov_buckets=1)
listed = new.categorical_column_with_vocabulary_list("shop", [9, 1], default_value=0)
shop = new.categorical_column_with_identity("shop", 3, default_value=2)
hashed = new.categorical_column_with_hash_bucket("age", 4, tf.int32)
weighted = new.weighted_categorical_column(colour, "amount")
crossed = new.crossed_column([new.crossed_column([band, "trim"], 5), shop], 7, hash_key=3)
shared = new.shared_embedding_columns([trim, weighted], 2, combiner="sqrtn")
embedded = new.embedding_column(listed, 2, max_norm=0.5, trainable=False)
dense = [size, age, band, embedded] + [new.indicator_column(each) for each in (weighted, crossed, hashed, trim)]


def layers(features):
    owned = {}
    outputs = [new.input_layer(features, dense + shared, cols_to_vars=owned), new.input_layer(features, shared)]
    report("owned by layers", {column.name: [each.name for each in variables] for column, variables in owned.items()})
    return outputs


def linear(features):
    owned = {}
    columns = [size, band, weighted, crossed, embedded] + shared
    outputs = [new.linear_model(features, columns, 2, "mean", cols_to_vars=owned), new.linear_model(features, [size])]
    report("owned", {getattr(key, "name", key): [each.name for each in value] for key, value in owned.items()})
    return outputs


def partitioned(features):
    with tf.variable_scope("parts", partitioner=tf.fixed_size_partitioner(2)):
        return [new.input_layer(features, [embedded]), new.linear_model(features, [size, shop], 2)]


def keras(features):
    layer = tf.keras.layers.DenseFeatures([new.embedding_column(shop, 2), age])
    return [layer(features), layer(features)]


steps = [
    new.sequence_numeric_column("prices", default_value=-1.0),
    new.embedding_column(new.sequence_categorical_column_with_identity("shop", 10), 2),
    new.indicator_column(new.sequence_categorical_column_with_vocabulary_list("shop", [0, 1])),
]
words = [
    new.indicator_column(new.sequence_categorical_column_with_hash_bucket("colour", 3)),
    new.embedding_column(new.sequence_categorical_column_with_vocabulary_file("colour", "words.txt"), 1),
]
show("input layer", layers)
show("linear model", linear)
show("partitioned", partitioned)
show("dense features", keras)
show("sequences", lambda features: tf.keras.experimental.SequenceFeatures(steps)(features))
show("sequence layer", lambda features: tf.contrib.feature_column.sequence_input_layer(features, words))


def unshaped(features):
    return {key: tf.placeholder_with_default(features[key], None) for key in ("age", "trim")}


show("unknown ranks", lambda features: new.input_layer(unshaped(features), [age, new.indicator_column(trim)]))
report("parsing", {key: repr(spec) for key, spec in new.make_parse_example_spec(dense[:-2:2] + [embedded]).items()})

strict = new.indicator_column(new.categorical_column_with_identity("shop", 3))
report_error("id out of range", lambda: show("strict", lambda features: new.input_layer(features, [strict])))
report_error("not dense", lambda: new.input_layer(features(), [shop]))
report_error("twice", lambda: new.input_layer(features(), [age, age]))
report_error("absent", lambda: new.input_layer({}, [age]))
report_error("a sequence", lambda: new.input_layer(features(), words))
report_error("crossed hashes", lambda: new.crossed_column([hashed, "trim"], 5))
report_error("unsorted", lambda: new.bucketized_column(age, [2, 1]))
report_error("two specs", lambda: new.make_parse_example_spec([age, hashed]))

size = old.real_valued_column("size", 2, normalizer=lambda x: x + 1)
band = old.bucketized_column(size, [0, 2])
colour = old.sparse_column_with_keys("colour", ["blue", "red"], combiner="mean")
trim = old.sparse_column_with_keys("trim", ["blue", "red"])
filed = old.sparse_column_with_vocabulary_file("trim", "words.txt", 2, 3)
hashed = old.sparse_column_with_hash_bucket("trim", 5)
keyed = old.sparse_column_with_hash_bucket("colour", 6, hash_keys=[[1, 2]])
shop = old.sparse_column_with_integerized_feature("shop", 4, combiner="sqrtn")
weighted = old.weighted_sparse_column(shop, "prices")
crossed = old.crossed_column([shop, band, colour], 11)
dense = [size, band, old.embedding_column(crossed, 2), old.embedding_column(keyed, 1), old.embedding_column(filed, 1)]
dense += [old.one_hot_column(shop), old.one_hot_column(colour), old.real_valued_column("age")]
dense += old.shared_embedding_columns([trim, colour], 2)
wide = [size, band, colour, weighted, crossed, old.crossed_column([shop, band], 3, hash_key=5)]
show("old input", lambda features: old.input_from_feature_columns(features, dense))
show("old sum", lambda features: old.weighted_sum_from_feature_columns(features, wide, 2)[0])
show("old transformed", lambda features: old.transform_features(features, [hashed])[hashed])
report("inferred", [column.dimension for column in old.infer_real_valued_columns(tf.zeros([1, 2, 3]))])
report_error("old twice", lambda: old.check_feature_columns([size, size]))

example = tf.train.Example()
example.features.feature["size"].float_list.value.extend([0.5, 3.0])


def parse(_):
    return old.parse_feature_columns_from_examples([example.SerializeToString()], [band])[band]


show("old parsing", parse)
report("old specs", sorted(old.create_feature_spec_for_parsing(wide)))
