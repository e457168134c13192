"""Each overload on the four Builder pages is called here and in protobuf-java, and both agree."""

import re

import pytest

from support import SHARED, needs_shared, oracle, protobuf_java
from support.java_calls import ERRORS, Session

TENSOR, METADATA = {"version_number": 3}, {"partition_graphs": [{"version": 2}]}
# For each type: its contents, a field with a value for it, and a field with an element for it.
PAGES = {
    "ApiDef.Arg": ({"name": "a", "rename_to": "b", "description": "c"}, "name", "string:78"),
    "StepSequence": ({"graph_key": 7, "next_step_id": 8}, "graph_key", "long:9"),
    "ValuesDef": ({"values": ["a"], "external_values": {"x": "y"}}, "values", "string:78"),
    "RunCallableResponse": (
        {"fetch": [{"version_number": 1}], "metadata": METADATA},
        "fetch",
        "message:tensorflow.TensorProto:1803",
    ),
}
SAMPLES = {"TensorProto": TENSOR, "RunMetadata": METADATA}
TOKENS = {
    "int": "int:0",
    "long": "long:-5",
    "String": "string:78",
    "ByteString": "bytes:c3a9",
    "Iterable<String>": "list:2 string:70 string:71",
    "Map<String,String>": "map:1 string:70 string:71",
    "UnknownFieldSet": "unknown:f80701",
    "ExtensionRegistryLite": "registry",
    "Descriptors.OneofDescriptor": "oneof:tensorflow.AttrValue:0",
}


def overloads_of(type_name):
    page = (SHARED / "reference" / f"builder-{type_name}.txt").read_text()
    found = re.findall(r"\bpublic (static )?[^(\n]*?(\w+)\(([^)]*)\)", page)
    for static, name, parameters in found:
        plain = re.sub(r"\b(?:[a-z]\w*\.)+", "", parameters)
        yield bool(static), name, re.findall(r"([\w.]+(?:<[^>]*>)?)\s+\w+", plain)


def wire_of(type_name):
    contents = SAMPLES.get(type_name) or PAGES[type_name][0]
    return oracle.pb2(type_name)(**contents).SerializeToString().hex()


def message_token(type_name):
    return f"message:tensorflow.{type_name}:{wire_of(type_name)}"


def argument(session, type_name, method, kind):
    _, field, element = PAGES[type_name]
    is_list = method == "setField" and field in ("values", "fetch")
    if kind.endswith(".Builder"):
        return session.call(message_token(kind.removesuffix(".Builder")), "toBuilder", keep=True)
    if kind in SAMPLES or kind in PAGES:
        return message_token(kind)
    return {
        **TOKENS,
        "Message": message_token(type_name),
        "CodedInputStream": f"coded:{wire_of(type_name)}",
        "Descriptors.FieldDescriptor": f"field:tensorflow.{type_name}:{field}",
        "Object": f"list:1 {element}" if is_list else element,
        "Iterable<? extends TensorProto>": f"list:1 {element}",
    }[kind]


@needs_shared
@protobuf_java.needs_java
@pytest.mark.parametrize("type_name", PAGES)
def test_every_overload_gives_javas_result(type_name):
    session, overloads = Session(), list(overloads_of(type_name))
    assert len(overloads) >= 24
    for is_static, name, kinds in overloads:
        builder = session.call(message_token(type_name), "toBuilder", keep=True)
        arguments = [argument(session, type_name, name, kind) for kind in kinds]
        if is_static:
            ours = getattr(session.value(builder), name)().getFullName()
            assert ours == oracle.pb2(type_name).DESCRIPTOR.full_name
            continue
        session.call(builder, name, *arguments)
        session.call(builder, "build")
    theirs = protobuf_java.ask(session.lines)
    for line, ours, answer in zip(session.lines, session.answers, theirs, strict=True):
        assert ours in ERRORS.get(answer, {answer}), line
        # These types have no oneof, and two have no repeated field, so Java throws too.
        assert not answer.startswith("!") or re.search("Oneof|RepeatedField", line), line
