# tensorflow: 1.15
"""Keras layers, losses, metrics and optimizers with fixed weights, and the ways to train a model."""

import numpy as np
import tensorflow as tf
from report import report, report_error

keras = tf.keras
L, K, M, O = keras.layers, keras.backend, keras.metrics, keras.optimizers  # noqa: E741


def wave(*shape):
    return np.sin(np.arange(np.prod(shape)) * 1.7 + len(shape)).reshape(shape).astype("float32")


def fix(model):
    model.set_weights([abs(wave(*w.shape)) if w.ndim == 1 else wave(*w.shape) / 2 for w in model.get_weights()])
    return model


IDS, X, Y = np.array([[1, 2, 0], [3, 0, 0], [2, 4, 1], [0, 1, 1], [4, 4, 2]]), wave(5, 3), abs(wave(5, 2))
LABELS = np.array([0, 1, 1, 0, 1])


def layers():
    ids, image = keras.Input([3]), keras.Input([4, 4, 2])
    masked, plain = L.Embedding(5, 2, mask_zero=True)(ids), L.Embedding(5, 2)(ids)
    last, *states = L.LSTM(2, return_state=True)(masked)
    outputs = [L.LSTM(2, return_sequences=True, implementation=2)(masked, initial_state=states)]
    outputs += [
        layer(masked)
        for layer in [
            L.Bidirectional(L.GRU(2, return_sequences=True)),
            L.GRU(2, reset_after=True, go_backwards=True, unroll=True),
            L.RNN([L.SimpleRNNCell(3), L.LSTMCell(2)]),
            L.GlobalAveragePooling1D(),
            L.TimeDistributed(L.Dense(2)),
        ]
    ]
    outputs += [
        layer(plain)
        for layer in [
            L.LayerNormalization(),
            L.PReLU(shared_axes=[1]),
            L.ELU(0.5),
            L.LeakyReLU(),
            L.ReLU(0.3, 0.1),
            L.Softmax(1),
            L.ThresholdedReLU(0.2),
            L.Permute([2, 1]),
            L.Reshape([-1]),
            L.ZeroPadding1D((1, 2)),
            L.Cropping1D((1, 0)),
            L.UpSampling1D(),
            L.GlobalMaxPool1D(),
            L.GaussianNoise(1.0),
            L.AlphaDropout(0.5),
            L.SpatialDropout1D(0.5),
        ]
    ]
    outputs += [
        layer([masked, plain])
        for layer in [
            L.Add(),
            L.Subtract(),
            L.Multiply(),
            L.Average(),
            L.Maximum(),
            L.Minimum(),
            L.Concatenate(),
            L.Dot(1),
            L.Dot(2, normalize=True),
            L.AdditiveAttention(),
            L.Attention(causal=True),
        ]
    ]
    outputs += [
        layer(image)
        for layer in [
            L.UpSampling2D(interpolation="bilinear"),
            L.ZeroPadding2D((1, 2)),
            L.Cropping2D(1),
            L.GlobalAvgPool2D(),
        ]
    ]
    outputs += [
        L.RepeatVector(2)(last),
        L.Lambda(lambda x: x * 2)(last),
        tf.reduce_sum(last * 3.0, 1),
        L.dot([last, plain], (1, 2)),
    ]
    model = fix(keras.Model([ids, image], outputs))
    report("layer order", [layer.name for layer in model.layers])
    report("weight names", [weight.name for weight in model.weights])
    for name, value in zip(model.output_names, model.predict([IDS[:2], wave(2, 4, 4, 2)])):
        report(name, value)


def losses_and_metrics():
    onehot, scores, weights = K.constant(np.eye(2)[LABELS]), K.constant(Y), K.constant([1, 2, 0, 1, 3])
    for kind, module in ("loss", keras.losses), ("metric", M):
        names = """MeanSquaredError MeanAbsoluteError MeanAbsolutePercentageError MeanSquaredLogarithmicError Hinge
        SquaredHinge CategoricalHinge Poisson KLDivergence BinaryCrossentropy CategoricalCrossentropy
        CosineSimilarity"""
        names += " LogCosh" if kind == "loss" else " BinaryAccuracy CategoricalAccuracy LogCoshError"
        values = {name: getattr(module, name)()(onehot, scores, weights) for name in names.split()}
        for name, value in K.get_session().run(values).items():
            report(kind + " " + name, value)
    counted = [
        M.AUC(9),
        M.AUC(9, "PR"),
        M.Precision([0.3, 0.6]),
        M.Recall(top_k=1),
        M.TruePositives(),
        M.FalseNegatives(),
    ]
    counted += [
        M.SensitivityAtSpecificity(0.5, 9),
        M.RootMeanSquaredError(),
        M.TopKCategoricalAccuracy(1),
        keras.losses.Huber(0.4),
    ]
    values = [each(onehot, scores) for each in counted] + [M.MeanIoU(2)(K.constant(LABELS), K.argmax(scores))]
    values += [keras.losses.cosine(onehot, scores), M.cosine(onehot, scores)]
    for index, value in enumerate(K.get_session().run(values)):
        report("measure %d" % index, value)


def optimizers():
    made = [
        O.SGD(0.1, decay=0.5),
        O.SGD(0.1, 0.9, True, clipnorm=0.1),
        O.RMSprop(0.1, centered=True),
        O.RMSprop(0.1, momentum=0.5),
    ]
    made += [O.Adagrad(0.1), O.Adadelta(1.0), O.Adam(lr=0.1, amsgrad=True), O.Adamax(0.1), O.Nadam(0.1), O.Ftrl(0.1)]
    made += [O.Adam(O.schedules.ExponentialDecay(0.1, 2, 0.5)), tf.train.AdamOptimizer(0.1)]
    model = keras.Sequential([L.Embedding(5, 2, input_length=3), L.Flatten(), L.Dense(2)])
    for index, optimizer in enumerate(made):
        fix(model).compile(optimizer, "mse")
        report("optimizer %d" % index, [model.train_on_batch(IDS[step : step + 2], Y[:2]) for step in range(4)])


def history(label, result):
    report(label, {name: np.float32(values) for name, values in result.history.items()})


def fitting():
    start = keras.Input([3], name="x")
    hidden = keras.Sequential(
        [L.Dense(3, kernel_regularizer="l2", activity_regularizer="l1", input_dim=3), L.BatchNormalization()]
    )(start)
    model = keras.Model(start, [L.Dense(2, "softmax", name="kind")(hidden), L.Dense(2, name="size")(hidden)])
    model.add_loss(tf.reduce_mean(tf.square(hidden)))
    model.add_metric(hidden, "mean", "level")
    fix(model).compile(
        "adam",
        ["sparse_categorical_crossentropy", "mae"],
        {"kind": "accuracy", "size": ["mse"]},
        [1.0, 0.5],
        weighted_metrics={"kind": "acc"},
    )
    report("metric names", model.metrics_names)
    np.random.seed(1)
    callbacks = [keras.callbacks.LearningRateScheduler(lambda epoch: 0.1 / (1 + epoch))]
    history(
        "two outputs",
        model.fit(X, [LABELS, Y], 3, 2, 0, callbacks, validation_split=0.2, class_weight={"kind": {0: 1, 1: 3}}),
    )
    report("evaluate", np.float32(model.evaluate({"x": X}, {"kind": LABELS, "size": Y}, 2, 0)))
    lines = []
    model.layers[1].summary(print_fn=lines.append)
    report("summary", [line for line in lines if "multiple" not in line])
    report_error("wrong width", lambda: model.predict(Y), "expected x to have shape")


def streams():
    class Tagger(keras.Model):
        def __init__(self):
            super().__init__()
            self.embed, self.out = L.Embedding(5, 2, mask_zero=True), L.Dense(1, "sigmoid")

        def call(self, ids):
            return self.out(self.embed(ids))

    class Batches(keras.utils.Sequence):
        def __len__(self):
            return 3

        def __getitem__(self, index):
            return IDS[2 * index : 2 * index + 2], tags[2 * index : 2 * index + 2]

    model, tags = Tagger(), np.float32(IDS % 2)[..., None]
    model.compile(O.SGD(0.5), "binary_crossentropy", ["acc"])
    model.predict(IDS)
    report("subclass", [weight.name for weight in fix(model).weights])
    data = tf.data.Dataset.from_tensor_slices((IDS, tags)).batch(2)
    history("dataset", model.fit(data, epochs=2, verbose=0, validation_data=data))
    history("sequence", model.fit_generator(Batches(), epochs=2, verbose=0, shuffle=False))
    stop = keras.callbacks.EarlyStopping("loss", min_delta=1, patience=2)
    slow = keras.callbacks.ReduceLROnPlateau("loss", patience=1, min_delta=1)
    history("generator", model.fit_generator(((IDS, tags) for _ in range(99)), 2, 9, 0, [stop, slow]))
    stateful = fix(keras.Sequential([L.SimpleRNN(2, stateful=True, batch_input_shape=(1, 5, 3))]))
    report(
        "stateful",
        [stateful.predict(X[None]), stateful.predict(X[None]), stateful.reset_states(), stateful.predict(X[None])],
    )


def preprocessing():
    tokenizer, texts = keras.preprocessing.text.Tokenizer(5, oov_token="?"), ["A cat, a hat!", "the cat's hat sat"]
    tokenizer.fit_on_texts(texts)
    report("text", [tokenizer.texts_to_matrix(texts, "tfidf"), tokenizer.sequences_to_texts([[2, 9]])])
    report(
        "padded",
        keras.preprocessing.sequence.pad_sequences(tokenizer.texts_to_sequences(texts) + [[1]], 3, padding="post"),
    )
    report("labels", [keras.utils.to_categorical([[1], [2]]), keras.utils.normalize(X)])


def backend():
    x, image, kernel = K.constant(X), K.constant(wave(1, 4, 4, 2)), K.constant(wave(2, 2, 2, 2))
    values = [
        K.dot(image, kernel[0]),
        K.batch_dot(x, x, 1),
        K.std(x, 0),
        K.sqrt(x),
        K.clip(x, 0, None),
        K.repeat_elements(x, 2, 1),
    ]
    values += [
        K.switch(x[:, 0] > 0, x, -x),
        K.conv2d(image, kernel, padding="same"),
        K.pool2d(image, (2, 2), pool_mode="avg"),
    ]
    values += [K.separable_conv2d(image, kernel, K.ones((1, 1, 4, 1))), K.conv2d_transpose(image, kernel, (1, 5, 5, 2))]
    values += [
        K.conv1d(image[0], kernel[0], padding="causal"),
        K.batch_flatten(image),
        K.arange(3),
        K.any(x, 1),
        K.bias_add(x, x[0]),
    ]
    values += [K.ctc_batch_cost(K.constant([[0, 1]]), K.softmax(x[None]), K.constant([[5]]), K.constant([[2]]))]
    values += [K.categorical_crossentropy(K.constant([[0, 1]]), tf.identity(K.softmax(K.constant([[30, 0]]))))]
    for index, value in enumerate(K.batch_get_value(values)):
        report("backend %d" % index, value)


for part in layers, losses_and_metrics, optimizers, fitting, streams, preprocessing, backend:
    K.clear_session()
    part()
