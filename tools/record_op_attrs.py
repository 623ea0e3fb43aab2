"""Records the order in which TensorFlow's generated functions take each op's attrs. Run it on real TensorFlow 1.15."""

from pathlib import Path

import tensorflow as tf
from tensorflow.python.framework import op_def_registry

TARGET = Path(__file__).parents[1] / "src/stillflow/ops/attr_orders.txt"


def main():
    dir(tf.contrib.image)  # Loads its ops.
    lines = ["# Made by tools/record_op_attrs.py. Each op with several attrs, and their positional order."]
    for name, op in sorted(op_def_registry.get_registered_ops().items()):
        inferred = {attr for arg in op.input_arg for attr in (arg.type_attr, arg.type_list_attr, arg.number_attr)}
        attrs = sorted(
            (attr for attr in op.attr if attr.name not in inferred), key=lambda a: a.HasField("default_value")
        )
        if len(attrs) > 1 and not name.startswith("_"):
            lines.append(" ".join([name, *(attr.name for attr in attrs)]))
    TARGET.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
