from google.protobuf import descriptor_pb2

from support import SHARED, needs_shared
from support.oracle import descriptor_set, message_names
from tfnative._schema import info as schema


def test_the_library_has_every_message_type():
    assert list(schema.type_names()) == message_names()
    assert len(message_names()) == 359


def normalized(files):
    def visit(messages):
        for message in messages:
            message.nested_type.sort(key=lambda nested: nested.name)
            for field in message.field:
                field.ClearField("json_name")
                if field.name == "tensor_content":
                    field.ClearField("options")
            visit(message.nested_type)

    copies = descriptor_pb2.FileDescriptorSet.FromString(files.SerializeToString()).file
    for file in copies:
        visit(file.message_type)
    return {file.name: file for file in copies if not file.name.startswith("google/")}


@needs_shared
def test_the_proto_files_are_tensorflows_schema():
    theirs = b"".join(
        (SHARED / f"schema/{name}.desc").read_bytes() for name in ("tensorflow", "additions")
    )
    expected = normalized(descriptor_pb2.FileDescriptorSet.FromString(theirs))
    assert normalized(descriptor_set()) == expected
