"""Google's Python protobuf classes for our schema, in a pool of their own."""

import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

PROTOS = Path(__file__).parents[2] / "native" / "protos"
# grpcio-tools has no free-threaded wheel, so another interpreter may have to run its protoc.
PROTOC_PYTHON = os.environ.get("TFNATIVE_PROTOC_PYTHON", sys.executable)


@cache
def descriptor_set():
    names = sorted(str(path.relative_to(PROTOS)) for path in PROTOS.rglob("*.proto"))
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "schema.desc"
        protoc = [PROTOC_PYTHON, "-m", "grpc_tools.protoc", f"-I{PROTOS}", "--include_imports"]
        subprocess.run([*protoc, f"-o{output}", *names], check=True, capture_output=True)
        return descriptor_pb2.FileDescriptorSet.FromString(output.read_bytes())


@cache
def pool():
    built = descriptor_pool.DescriptorPool()
    for file in descriptor_set().file:
        built.Add(file)
    return built


def pb2(name):
    """The class of a full name, or of a name in the package `tensorflow`."""
    full_name = name if name.startswith(("tensorflow.", "google.")) else f"tensorflow.{name}"
    return message_factory.GetMessageClass(pool().FindMessageTypeByName(full_name))


@cache
def message_names():
    def walk(scope, messages):
        for message in messages:
            if not message.options.map_entry:
                yield f"{scope}.{message.name}"
                yield from walk(f"{scope}.{message.name}", message.nested_type)

    return sorted(n for f in descriptor_set().file for n in walk(f.package, f.message_type))
