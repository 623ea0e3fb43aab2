"""Loads `_pb2` modules from an old `protoc`, which build descriptors in a way that today's protobuf refuses.

Such a module also holds its whole schema as bytes, so that is all we take from it.
"""

import ast
from typing import Any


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
    from google.protobuf import descriptor_pool
    from google.protobuf.internal import builder

    pool = descriptor_pool.Default()
    for name, imported in list(namespace.items()):
        if name.endswith("pb2") and hasattr(imported, "DESCRIPTOR"):
            _add_file(pool, imported.DESCRIPTOR)
    descriptor = namespace["DESCRIPTOR"] = pool.AddSerializedFile(schema)
    builder.BuildMessageAndEnumDescriptors(descriptor, namespace)
    builder.BuildTopDescriptorsAndMessages(descriptor, namespace["__name__"], namespace)


def _add_file(pool: Any, file: Any) -> None:
    """TensorFlow's own messages live in our private pool, and a schema that imports them needs a copy."""
    if file.pool is not pool:
        for dependency in file.dependencies:
            _add_file(pool, dependency)
        try:
            pool.FindFileByName(file.name)
        except KeyError:
            pool.AddSerializedFile(file.serialized_pb)
