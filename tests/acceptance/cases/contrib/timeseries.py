# tensorflow: 1.15
"""contrib.timeseries: the readers, and autoregressive estimators whose weights start from fixed values."""

import numpy as np
import tensorflow as tf
from report import report
from tensorflow.contrib.timeseries.python.timeseries import estimators

lib = tf.contrib.timeseries
TIMES = np.arange(21) * 2
DATA = {"times": TIMES, "values": np.stack([np.sin(TIMES), TIMES**0.5], 1), "extra": np.cos(TIMES).astype(np.float32)}
CLOSE = {"rtol": 2e-3, "atol": 1e-3}

with open("series.csv", "w") as file:
    file.write("t,a,b,c\n" + "".join("%d,%d,%d,1\n" % (t, 2 * t, 3 * t) for t in range(7)))
with tf.Session() as sess:
    reader = lib.CSVReader(["series.csv"], ("times", "values", "values", "other"), skip_header_lines=1)
    whole, windows = lib.WholeDatasetInputFn(reader)()[0], lib.RandomWindowInputFn(reader, 3, 8)()[0]
    sess.run(tf.local_variables_initializer())
    coordinator = tf.train.Coordinator()
    threads = tf.train.start_queue_runners(sess, coordinator)
    report("whole", sess.run([whole[key] for key in sorted(whole)]))
    windows = sess.run(windows)
    report("windows", [np.diff(windows["times"]), windows["values"][..., 1] - 3 * windows["times"]])
    coordinator.request_stop()
    coordinator.join(threads)


class FixWeights(tf.train.SessionRunHook):
    def after_create_session(self, session, coord):
        for variable in tf.trainable_variables():
            size = variable.shape.num_elements()
            variable.load(np.sin(np.arange(size) + len(variable.op.name)).reshape(variable.shape) * 0.2, session)


def training_windows():
    return {key: tf.constant(np.stack([value[:5], value[8:13]])) for key, value in DATA.items()}, None


columns = [tf.feature_column.numeric_column("extra")]
for name, estimator in [
    ("anomalies", lib.ARRegressor([], 3, 2, 2, columns, anomaly_prior_probability=0.1, anomaly_distribution="cauchy")),
    ("lstm", estimators.LSTMAutoRegressor(7, 3, 2, None, 2, columns, 3, num_units=3)),
    ("flat", lib.ARRegressor([7, 9], 3, 2, 2, columns, 4, "squared_loss", [4, 3])),
]:
    estimator.train(training_windows, [FixWeights()], steps=2)
    report(
        name + " variables", [key for key in estimator.get_variable_names() if "Ada" not in key and "beta" not in key]
    )
    report(name + " count", estimator.get_variable_value("input_statistics/total_observation_count"))
    results = estimator.evaluate(lib.WholeDatasetInputFn(lib.NumpyReader(DATA)), steps=1)
    report(
        name, [results[key][:, -3:] for key in ("mean", "covariance", "observed", "times")] + [results["loss"]], **CLOSE
    )

future = {"extra": np.float32([[[1], [2], [3]]])}
(forecast,) = estimator.predict(lib.predict_continuation_input_fn(results, 3, exogenous_features=future))
report("forecast", [forecast[key] for key in sorted(forecast)], **CLOSE)
folder = estimator.export_saved_model("export", estimator.build_raw_serving_input_receiver_fn())
with tf.Graph().as_default(), tf.Session() as sess:
    signatures = tf.saved_model.loader.load(sess, ["serve"], folder)
    series = dict(DATA, extra=DATA["extra"][:, None])
    state = lib.saved_model_utils.cold_start_filter(signatures, sess, series)
    state = lib.saved_model_utils.filter_continuation(state, signatures, sess, series)
    served = lib.saved_model_utils.predict_continuation(state, signatures, sess, 3, exogenous_features=future)
    report("served", [served[key] for key in sorted(served)], **CLOSE)
