"""JsonFormat and TextFormat, against real protobuf-java."""

import io

import pytest

import tfnative as tfn
from support import DATA, protobuf_java
from tfnative import java
from tfnative.java import JsonFormat, TextFormat

CLASSES = {
    "AttrValue": "org.tensorflow.framework.AttrValue",
    "ConfigProto": "org.tensorflow.framework.ConfigProto",
    "GraphDef": "org.tensorflow.framework.GraphDef",
    "MetaGraphDef": "org.tensorflow.framework.MetaGraphDef",
    "RunCallableResponse": "org.tensorflow.distruntime.RunCallableResponse",
}
PACKED = {"type_url": "type.googleapis.com/tensorflow.NodeDef", "value": b"\n\1a"}
FLOATS = [0, -0.0, 1, 0.1, 1e-4, 1234567.0, 1e7, 3.4e38, 1e-45, float("nan"), float("-inf")]
CONFIG = tfn.ConfigProto(allow_soft_placement=True, device_count={"CPU": 1}, device_filters=["a"])
MESSAGES = [
    tfn.load(DATA / "cond_graph.pb"),
    tfn.RunCallableResponse(metadata=tfn.load(DATA / "run_callable_response.pb").metadata()),
    tfn.AttrValue(
        list={"f": FLOATS, "i": [-1], "s": [b"\xff="], "type": [1, 99], "shape": [{}, {}]}
    ),
    tfn.AttrValue(placeholder="é <a href='x'> \"\\\n\x01\x7f\u2028\u2029\u2030"),
    tfn.GraphDef(debug_info={"traces": {"k": {"file_line_cols": [{"line": 1}]}}}),
    tfn.MetaGraphDef(meta_info_def={"any_info": PACKED}),
    tfn.ConfigProto(gpu_options={"per_process_gpu_memory_fraction": 0.00025}),
    tfn.ConfigProto(),
]
MERGES = [
    ("text", "allow_soft_placement: false device_filters: 'b' device_count { key: 'CPU' }"),
    ("text", "placement_period: 1 placement_period: 2"),
    ("text", "no_such_field: 1"),
    ("strict", '{"placementPeriod": 3, "gpu_options": {"allowGrowth": true}}'),
    ("strict", '{"allowSoftPlacement": false}'),
    ("strict", '{"future": 1}'),
    ("strict", '{"deviceCount": {"GPU": 1}}'),
    ("lenient", '{"future": [{}], "gpuOptions": {"newer": 2, "allowGrowth": true}}'),
    (
        "lenient",
        '{"graphOptions": {"optimizerOptions": {"optLevel": "L9", "doConstantFolding": true}}}',
    ),
    ("lenient", '{"future": 1, "placementPeriod": "many"}'),
    ("lenient", '{"future": '),
]


def answer(call, message, text):
    builder, printer = java.builder_of(type(message)(message)), JsonFormat.printer()
    printers = {
        "short": TextFormat.shortDebugString,
        "json": printer.print,
        "compact": printer.omittingInsignificantWhitespace().preservingProtoFieldNames().print,
        "defaults": printer.includingDefaultValueFields().printingEnumsAsInts().print,
    }
    if call in printers:
        return printers[call](builder.build())
    parser = JsonFormat.parser()
    try:
        {"text": TextFormat, "strict": parser, "lenient": parser.ignoringUnknownFields()}[
            call
        ].merge(text, builder)
    except java.InvalidProtocolBufferException:
        assert java.pointer_of(builder) == message
        return "refused"
    return printer.print(builder)


@protobuf_java.needs_java
def test_java_gives_the_same_text():
    cases = [(call, one, "") for one in MESSAGES for call in ("json", "compact", "defaults")]
    cases += [("short", one, "") for one in (MESSAGES[0], MESSAGES[3], CONFIG)]
    cases += [(call, CONFIG, text) for call, text in MERGES]
    theirs = protobuf_java.ask_formats(
        f"{call} {CLASSES[type(one).__name__]} "
        f"{tfn.serialize(one, deterministic=True).hex()} {text.encode().hex()}"
        for call, one, text in cases
    )
    assert theirs.count("refused") == 6
    for case, expected in zip(cases, theirs, strict=True):
        assert answer(*case) == expected, case


def test_files_stand_for_readers_and_appendables():
    node, output = TextFormat.parse(io.StringIO('name: "a"'), java.NodeDef), io.StringIO()
    TextFormat.printer().print(node, output)
    JsonFormat.printer().appendTo(node, output)
    assert output.getvalue() == 'name: "a"\n{\n  "name": "a"\n}'
    with pytest.raises(TextFormat.ParseException, match="line 1, column 9"):
        TextFormat.getParser().merge("op: 'x' // no", node.toBuilder())
