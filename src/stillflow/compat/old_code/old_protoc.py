"""Loads `_pb2` modules from an old `protoc`, which build descriptors in a way that today's protobuf refuses.

Such a module also holds its whole schema as bytes, so that is all we take from it.
"""

import ast
from collections.abc import Iterator
from typing import Any

_TENSORFLOW = "tensorflow/core/"


def wrote(source: bytes) -> bool:
    return b"descriptor.FileDescriptor(" in source and b"serialized_pb=" in source


def modernize(source: bytes, filename: str) -> ast.Module:
    tree = ast.parse(source, filename)
    keyword = next(node for node in ast.walk(tree) if isinstance(node, ast.keyword) and node.arg == "serialized_pb")
    literal: Any = next(node.value for node in ast.walk(keyword) if isinstance(node, ast.Constant))
    schema = literal.encode("latin-1") if isinstance(literal, str) else literal
    imports = [
        node
        for node in tree.body
        if isinstance(node, ast.Import)
        or (isinstance(node, ast.ImportFrom) and node.names[0].name not in ("reflection", "service"))
    ]
    build = ast.parse(f"__import__({__name__!r}, fromlist=['build']).build({schema!r}, globals())").body
    services = [node for node in tree.body if _is_grpc_code(node)]
    return ast.Module([*imports, *build, *services], [])


def _is_grpc_code(node: ast.stmt) -> bool:
    if isinstance(node, ast.ClassDef):
        return node.name.endswith(("Stub", "Servicer"))
    return isinstance(node, ast.FunctionDef | ast.Try)


def build(schema: bytes, namespace: dict[str, Any]) -> None:
    from google.protobuf import descriptor_pb2, descriptor_pool
    from google.protobuf.internal import builder

    imported = [getattr(value, "DESCRIPTOR", None) for name, value in namespace.items() if name.endswith("pb2")]
    files = [file for file in imported if file is not None]
    proto = descriptor_pb2.FileDescriptorProto.FromString(schema)
    pool = descriptor_pool.Default()
    if any(name.startswith(_TENSORFLOW) for name in proto.dependency) or any(file.pool is not pool for file in files):
        pool = _beside_our_messages(proto)
        schema = proto.SerializeToString()
        for file in files:
            _copy_file(pool, file)
    descriptor = namespace["DESCRIPTOR"] = pool.AddSerializedFile(schema)
    builder.BuildMessageAndEnumDescriptors(descriptor, namespace)
    builder.BuildTopDescriptorsAndMessages(descriptor, namespace["__name__"], namespace)


def _beside_our_messages(proto: Any) -> Any:
    """Makes a schema import our files in place of TensorFlow's, and returns the private pool that has them."""
    from stillflow.formats import messages

    described: Iterator[Any] = (getattr(value, "DESCRIPTOR", None) for value in vars(messages).values())
    ours = {descriptor.file.name for descriptor in described if hasattr(descriptor, "file")}
    others = [name for name in proto.dependency if not name.startswith(_TENSORFLOW)]
    proto.dependency[:] = [*others, *sorted(ours - set(others))]
    proto.ClearField("public_dependency")
    return messages.GraphDef.DESCRIPTOR.file.pool


def _copy_file(pool: Any, file: Any) -> None:
    try:
        pool.FindFileByName(file.name)
    except KeyError:
        for dependency in file.dependencies:
            _copy_file(pool, dependency)
        pool.AddSerializedFile(file.serialized_pb)
