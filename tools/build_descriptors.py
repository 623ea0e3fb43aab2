"""Compiles src/stillflow/formats/protos/*.proto into the descriptor set that the package ships."""

import tempfile
from importlib import resources
from pathlib import Path

from google.protobuf import descriptor_pb2
from grpc_tools import protoc

PROTOS = Path(__file__).resolve().parents[1] / "src" / "stillflow" / "formats" / "protos"
DESCRIPTORS = PROTOS / "descriptors.binpb"


def compile_protos() -> descriptor_pb2.FileDescriptorSet:
    """Our files, each after those that it imports."""
    names = sorted(path.name for path in PROTOS.glob("*.proto"))
    well_known = resources.files("grpc_tools") / "_proto"
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / DESCRIPTORS.name
        if protoc.main(["protoc", f"-I{PROTOS}", f"-I{well_known}", f"--descriptor_set_out={output}", *names]):
            raise SystemExit("protoc failed")
        return descriptor_pb2.FileDescriptorSet.FromString(output.read_bytes())


if __name__ == "__main__":
    DESCRIPTORS.write_bytes(compile_protos().SerializeToString())
