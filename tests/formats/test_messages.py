import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format

from stillflow.formats import messages
from stillflow.formats.text import to_text

DATA = Path(__file__).parent / "data"


def test_shipped_descriptors_match_the_proto_files():
    pytest.importorskip("grpc_tools")
    from tools import build_descriptors

    shipped = descriptor_pb2.FileDescriptorSet.FromString(build_descriptors.DESCRIPTORS.read_bytes())
    assert shipped == build_descriptors.compile_protos(), "run tools/build_descriptors.py"


def test_tensorflows_binary_and_text_graphs_agree():
    binary = messages.GraphDef.FromString((DATA / "frozen.pb").read_bytes())
    assert binary == text_format.Parse((DATA / "frozen.pbtxt").read_text(), messages.GraphDef())
    assert binary.node[0].attr["dtype"].type == messages.DT_FLOAT


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda message: pickle.loads(pickle.dumps(message))])
def test_messages_copy_and_pickle(duplicate):
    config = messages.ConfigProto(device_count={"GPU": 0}, gpu_options={"allow_growth": True})
    for message in [config, config.gpu_options, messages.Summary.Value(tag="loss", simple_value=0.5)]:
        twin = duplicate(message)
        assert twin == message and twin is not message and type(twin) is type(message)


def test_enums_and_missing_names():
    assert messages.DataType.Name(9) == "DT_INT64"
    assert (messages.SaverDef.V2, messages.OptimizerOptions.L0, messages.RunOptions.FULL_TRACE) == (2, -1, 3)
    assert not hasattr(messages, "Nothing")


def test_the_default_pool_is_left_to_tensorflow_and_tensorboard():
    with pytest.raises(KeyError):
        descriptor_pool.Default().FindMessageTypeByName("tensorflow.GraphDef")


def test_adopt_takes_the_same_message_from_another_pool():
    file = descriptor_pb2.FileDescriptorProto(name="other.proto", package="tensorboard", syntax="proto3")
    file.message_type.add(name="VersionDef").field.add(name="producer", number=1, type="TYPE_INT32")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    foreign = message_factory.GetMessageClass(pool.FindMessageTypeByName("tensorboard.VersionDef"))(producer=7)
    ours = messages.adopt(messages.VersionDef, foreign)
    assert ours == messages.VersionDef(producer=7)
    assert messages.adopt(messages.VersionDef, ours) is ours
    for wrong in [foreign, b""]:
        with pytest.raises(TypeError, match="Expected a GraphDef"):
            messages.adopt(messages.GraphDef, wrong)


@pytest.mark.parametrize("mask", [[True, False], np.array([True, False]), iter([1, np.False_])])
def test_an_int64_list_takes_booleans(mask):
    assert messages.Int64List(value=mask).value == [1, 0]
    with pytest.raises(TypeError):
        messages.Int64List(value=[True, 1.5])


def test_large_constants_become_the_text_that_protobuf_writes():
    graph = messages.GraphDef()
    for content in [bytes(range(256)) * 5, b"small", b"\0001" * 2000]:
        graph.node.add(op="Const").attr["value"].tensor.tensor_content = content
    for message in [graph, messages.MetaGraphDef(graph_def=graph), messages.MetaGraphDef(), graph.node[0]]:
        assert to_text(message) == text_format.MessageToString(message, as_utf8=False).encode()
        assert text_format.Parse(to_text(message, str), type(message)()) == message
