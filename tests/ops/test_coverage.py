import contextlib

import tensorflow as tf

from stillflow.graph.registry import all_declarations
from tests.ops import cases

# Ops whose effect no row can observe. They are tested in tests/api.
TESTED_ELSEWHERE = {
    "AudioSummaryV2",
    "BytesInUse",
    "BytesLimit",
    "DeleteSessionTensor",
    "DestroyTemporaryVariable",
    "EagerPyFunc",
    "GetSessionHandle",
    "GetSessionTensor",
    "ImageSummary",
    "MatchingFiles",
    "MaxBytesInUse",
    "MergeV2Checkpoints",
    "ParameterizedTruncatedNormal",
    "PrintV2",
    "Restore",
    "RestoreSlice",
    "RestoreV2",
    "Save",
    "SaveSlices",
    "SaveV2",
    "ShardedFilename",
    "ShardedFilespec",
    "TemporaryVariable",
    "TensorSummary",
    "TensorSummaryV2",
    "Timestamp",
    "WriteFile",
}
# tests/queues has these, which need several runs or threads.
TESTED_ELSEWHERE |= {name for name, declared in all_declarations().items() if ".ops.queues." in declared.__module__}
# And tests/data has these.
TESTED_ELSEWHERE |= {
    name
    for name, declared in all_declarations().items()
    if declared.__module__.startswith(("stillflow.ops.data.", "stillflow.ops.control_flow.calls"))
}
# tests/graph_files has these, which only imported graphs hold.
TESTED_ELSEWHERE |= {"BatchNormWithGlobalNormalizationGrad", "CholeskyGrad", "ControlTrigger", "Variable"}
TESTED_ELSEWHERE |= {"StackCloseV2", "StackPopV2", "StackPushV2", "StackV2"}
# tests/api/test_model_libraries.py and the cases in tests/acceptance/cases/contrib have these.
TESTED_ELSEWHERE |= {name for name, declared in all_declarations().items() if ".ops.models." in declared.__module__}
# tests/api/test_lookup.py has these.
TESTED_ELSEWHERE |= {name for name, declared in all_declarations().items() if ".ops.lookup." in declared.__module__}
# The recorded cases contrib_cells.py and decoding_options.py have these.
TESTED_ELSEWHERE |= {name for name, declared in all_declarations().items() if ".ops.recurrent." in declared.__module__}
# The acceptance cases of contrib.summary and tests/api/test_sound_and_sampling.py have these.
TESTED_ELSEWHERE |= {name for name, declared in all_declarations().items() if "summary_writers" in declared.__module__}
TESTED_ELSEWHERE |= {"DecodeAudioV2", "EncodeAudioV2"}
# tests/distributed has these.
TESTED_ELSEWHERE |= {name for name in all_declarations() if name.startswith("Horovod")}
REFUSALS = (LookupError, NotImplementedError, TypeError, ValueError, tf.errors.OpError)


def op_types_of(case, dtype, mode):
    """Those that a row and its first two gradients build."""
    with tf.Graph().as_default() as graph, contextlib.suppress(*REFUSALS):
        inputs, outputs, _ = cases.build(case, case.arrays(dtype), mode)
        for _ in range(max(case.order, 1)):
            ys = [output for output in outputs if cases.is_inexact(output)]
            found = tf.gradients(ys, [tensor for tensor in inputs if cases.is_inexact(tensor)], ys)
            outputs = [tf.convert_to_tensor(gradient) for gradient in found if gradient is not None]
    return {op.type for op in graph.get_operations()}


def test_every_op_has_a_row():
    built = set()
    for family in cases.families():
        for case, dtype in cases.cases_of(family).values():
            for mode in {case.modes[0], case.modes[-1]}:
                built |= op_types_of(case, dtype, mode)
    in_graphs = {name for name in all_declarations() if not name.startswith("_")}
    assert in_graphs - built == TESTED_ELSEWHERE
