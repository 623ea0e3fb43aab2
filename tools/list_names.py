"""Prints, as JSON, the public names of the TensorFlow that this Python imports. tools/name_history.py reads that."""

import json
import types

import tensorflow as tf

NAMESPACES = """
    app compat contrib contrib.data contrib.framework contrib.layers contrib.legacy_seq2seq contrib.rnn
    contrib.seq2seq data data.Dataset errors estimator gfile graph_util GraphKeys image initializers io layers linalg
    logging losses math metrics nn nn.rnn_cell random saved_model sparse strings summary train
"""


def members(namespace):
    # Early releases leak the modules that their own source imports.
    return [
        name
        for name in dir(namespace)
        if not name.startswith("_")
        and not (isinstance(getattr(namespace, name, None), types.ModuleType) and name.endswith(("_ops", "_pb2")))
    ]


names = members(tf)
for path in NAMESPACES.split():
    namespace = tf
    for part in path.split("."):
        namespace = getattr(namespace, part, None)
    if namespace is not None:
        names += [path + "." + name for name in members(namespace)]
print(json.dumps({"version": tf.__version__, "names": names}))
