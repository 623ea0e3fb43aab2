"""`tensorflow.python.tools.inspect_checkpoint`."""

import math
import re

from stillflow.api.saving.reading import CheckpointReader
from stillflow.formats.paths import AnyPath
from stillflow.formats.terminal import printable
from stillflow.graph.errors import OpError


def print_tensors_in_checkpoint_file(
    file_name: AnyPath,
    tensor_name: str | None,
    all_tensors: bool = False,
    all_tensor_names: bool = False,
    count_exclude_pattern: str = "",
) -> None:
    """Prints one tensor, all of them, or else a line about each. A fault is printed too, not raised."""
    try:
        reader = CheckpointReader(file_name)
        shapes = reader.get_variable_to_shape_map()
        if all_tensors or all_tensor_names or tensor_name:
            for name in shapes if all_tensors or all_tensor_names else [str(tensor_name)]:
                print("tensor_name: ", printable(name))
                if all_tensors or not all_tensor_names:
                    print(reader.get_tensor(name))
        else:
            print(
                "".join(f"{printable(line)}\n" for line in reader.debug_string().decode(errors="replace").splitlines())
            )
        counted = [name for name in shapes if not (count_exclude_pattern and re.search(count_exclude_pattern, name))]
        print(f"# Total number of params: {sum(math.prod(shapes[name]) for name in counted)}")
    except OpError as error:
        print(printable(str(error)))
