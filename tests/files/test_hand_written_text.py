"""Text as people write it: <<END strings, local comments, and fields from a newer schema."""

import io
import json
import random

import pytest
from google.protobuf import text_format

import tfnative as tfn
from support import SHARED, needs_shared, needs_tensorflow, oracle
from support.command import run

BLOCKS = {
    "": "description: <<END\nEND\n",
    "one": "description: <<END\none\nEND\n",
    '"a"\n\n # don\'t \\n {\n': 'description: <<END\n"a"\n\n # don\'t \\n {\n\nEND\n',
    "END\n é: <<X": "description:<<END0  \nEND\n é: <<X\nEND0 # done",
    "a\\\nb": "description:   <<é\na\\\né '\\nb'\n",
}


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_block_string_is_the_same_however_it_is_saved(newline, encoding):
    for value, block in BLOCKS.items():
        text = f"# summary: <<END\nsummary: 'x: <<END'\n{block}\ngraph_op_name: 'A'\n"
        found = tfn.load(io.BytesIO(text.replace("\n", newline).encode(encoding)), tfn.ApiDef)
        assert found == tfn.ApiDef(summary="x: <<END", description=value, graph_op_name="A")


def tensorflows_reading(texts):
    from tensorflow.python.framework.c_api_util import ApiDefMap

    api = ApiDefMap()
    for text in texts:
        name = text.split('"')[1]
        api.put_api_def(text)
        yield api.get_api_def(name)


@needs_tensorflow
def test_block_strings_are_tensorflows():
    rng = random.Random(0)
    pieces = [
        "\n",
        "\n",
        '"',
        "'",
        "\\",
        "#",
        " END",
        "EN",
        "a: <<X",
        "é",
        "}",
        "\t",
        "\\u12",
        "\rx",
    ]
    bodies = ["x" + "".join(rng.choices(pieces, k=rng.randrange(12))) for _ in range(300)]
    texts = [f'op {{ graph_op_name: "Abs"\n description: <<END\n{b}\nEND }}\n' for b in bodies]
    for text in texts:
        ours = tfn.from_text(text, tfn.ApiDefs).op(0).description()
        assert ours == text.partition("<<END\n")[2].rpartition("\nEND")[0]
    (theirs,) = tensorflows_reading([max(texts, key=len)])
    assert tfn.from_text(max(texts, key=len), tfn.ApiDefs).op(0).description() == theirs.description


@needs_shared
@needs_tensorflow
def test_one_of_tensorflows_own_files():
    path = SHARED / "public" / "formats" / "api_def_RightShift.pbtxt"
    (theirs,) = tensorflows_reading([path.read_text()])
    assert tfn.load(path, tfn.ApiDefs).op(0).description() == theirs.description


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("summary: <<END\na\nb\nEND\n  oops: 1", 'line 5, column 7: .* no field named "oops"'),
        ("summary: <<E\né\nE  oops: 1", "line 3, column 8: .*oops"),
        ("\nvisibility: <<END\na\nEND", "line 2, column 13: Expected integer or identifier"),
        ("\nsummary: <<END\na\n END", 'line 2, column 10: .* no later line starts with "END"'),
        ("summary: <<END", "line 1, column 10: this string has no end"),
        ("summary: <<\n\n", "line 1, column 10: << needs the word"),
        ("oops: 1\nsummary: <<END\n", "line 1, column 5: .*oops"),
        (b"summary: <<END\n# \xe9\nEND", "line 2, column 3: .*0xe9"),
        (b"# \xe9\nsummary: '# \xe9'", "line 2, column 13: .*0xe9"),
        (b"# \xe9\0\nsummary: ''", "line 1, column 4: a NUL"),
        (r'summary: "\ud83d\ude00"', r"line 1, column 11: .* write this one as \\U0001F600"),
    ],
)
def test_a_fault_has_the_files_own_place(text, error):
    with pytest.raises(tfn.DecodeError, match=error):
        tfn.from_text(text, tfn.ApiDef)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [("cp1252", "entrée l'été"), ("gbk", "输入层"), ("shift_jis", "表示ソ"), ("cp1251", '"вход')],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_comment_may_be_in_any_encoding(encoding, words, newline):
    text = f"#{words}\nnode {{ # {words}\n name: '#x' op: <<E\n#y\nE # {words}\n}} #{words}"
    data = text.replace("\n", newline).encode(encoding)
    expected = tfn.GraphDef(node=[{"name": "#x", "op": "#y"}])
    assert tfn.load(io.BytesIO(data)) == tfn.from_text(data, tfn.GraphDef) == expected


NEWER = "node { name: 'a' op: 'Abs' input: 'b' newer { list: [1, -inf] [x.y]: 'z' } }"
NEWER_JSON = '{"newer": [{"a": null}], "node": [{"name": "a", "op": "Abs", "input": ["b"]}]}'
KEPT = tfn.GraphDef(node=[{"name": "a", "op": "Abs", "input": ["b"]}])


@pytest.mark.parametrize("text", [NEWER, NEWER_JSON])
@pytest.mark.parametrize("cls", [None, tfn.GraphDef])
def test_a_newer_field_is_dropped_only_on_request(text, cls, tmp_path):
    (path := tmp_path / "graph.txt").write_text(text)
    for lenient in False, True:
        with pytest.raises(tfn.DecodeError, match=r"graph.txt: .*line 1, .*; discard_unknown=True"):
            tfn.load(path, cls, lenient=lenient)
    assert tfn.load(path, cls, discard_unknown=True) == KEPT
    typed = ["--type", "GraphDef"] if cls else []
    for command in ["show", path], ["convert", path], ["diff", path, path]:
        refused = run(*command, *typed)
        assert refused.status and "; --discard-unknown drops" in refused.err
        assert run(*command, *typed, "--discard-unknown").status == 0


def test_each_function_names_its_own_keyword():
    for parse, given, keyword in [
        (tfn.from_text, NEWER, "allow_unknown_field"),
        (tfn.from_json, NEWER_JSON, "ignore_unknown_fields"),
        (tfn.from_dict, json.loads(NEWER_JSON), "ignore_unknown_fields"),
    ]:
        with pytest.raises(tfn.DecodeError, match=f"; {keyword}=True drops"):
            parse(given, tfn.GraphDef)
        assert parse(given, tfn.GraphDef, **{keyword: True}) == KEPT
    with pytest.raises(tfn.DecodeError, match=r"Expected string, got: 1$"):
        tfn.from_text("name: 1", tfn.NodeDef)


def test_dropping_fields_does_not_make_a_file_fit_a_type():
    foreign = "node { calculator: 'A' input_stream: 'a' output_stream: 'b' }\n" * 5
    for discard in False, True:
        with pytest.raises(tfn.DecodeError, match=r"calculator.*give the type"):
            tfn.load(io.StringIO(foreign), discard_unknown=discard)
    with pytest.raises(tfn.DecodeError, match="it fits GraphDef"):
        tfn.load(io.StringIO(tfn.to_text(KEPT)), tfn.SavedModel, discard_unknown=True)
    for discard in False, True:
        with pytest.raises(tfn.DecodeError, match=r"ApiDef: it fits ApiDefs$"):
            tfn.load(io.StringIO("op { graph_op_name: 'A' }"), tfn.ApiDef, discard_unknown=discard)
    assert tfn.load(io.StringIO("brand_new: 1"), tfn.ApiDef, discard_unknown=True) == tfn.ApiDef()


@pytest.mark.parametrize(
    "text",
    [
        "name: 'a' input: 'x' name: 'b' input: 'y'",
        "name: 'a' name: ''",
        "experimental_type { args {} i: 1 } experimental_type { type_id: TFT_VAR args {} s: 'x' }",
        "attr { key: 'k' value { i: 1 f: 2 } } attr { key: 'k' value { list { i: 1 } list {} } }",
    ],
)
def test_lenient_text_is_read_as_google_merges_it(text):
    theirs = text_format.Merge(text, oracle.pb2("NodeDef")()).SerializeToString()
    with pytest.raises(tfn.DecodeError, match=r"line 1, .*; lenient=True allows"):
        tfn.load(io.StringIO(text), tfn.NodeDef)
    expected = tfn.parse(theirs, tfn.NodeDef)
    assert tfn.load(io.StringIO(text), tfn.NodeDef, lenient=True) == expected
    assert tfn.from_text(text, tfn.NodeDef, lenient=True) == expected


def test_lenient_text_needs_no_type():
    text = "node { name: 'a' name: 'b' }"
    with pytest.raises(tfn.DecodeError, match=r"lenient=True allows [^,]*$"):
        tfn.load(io.StringIO(text))
    assert tfn.load(io.StringIO(text), lenient=True).node(0).name() == "b"


def test_an_error_names_both_options_if_both_are_needed():
    with pytest.raises(tfn.DecodeError, match=r"lenient=True .* and allow_unknown_field=True"):
        tfn.from_text("op: 'a' op: 'b' newer: 1", tfn.NodeDef)


NODE = "[a/tensorflow.NodeDef]"
INFO = tfn.message_class("tensorflow.MetaGraphDef.MetaInfoDef")


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (f"any_info {NODE} {{}}", "column 10: .* stand alone in a google"),
        (f"any_info {{ {NODE} {{\n\top: 1 }} }}", "line 2, column 6: Expected string, got: 1"),
        (f"any_info {{ {NODE} {{ op: }} }}", "column 41: Expected string, got: }"),
        (f"any_info {{ {NODE} {{ op: 'a'", "column 44: .* the end of the text"),
        (f"any_info {{ {NODE} {{ > }}", 'column 37: Expected "}", got: >'),
        (f"any_info {{ {NODE} {{\n}}, }} oops: 1", "line 2, column 10: .*oops"),
        (f"oops: 1 any_info {{ {NODE} {{ op: 1 }} }}", "column 5: .*oops"),
        (f"any_info {{ {NODE} {{}} 'more' }}", "column 38: Expected identifier"),
        (f"any_info {{ {NODE} {{}} {NODE} {{}} }}", "column 38: .* stand alone in a google"),
        (f"{NODE} {{}}", "column 1: .* stand alone in a google"),
        (f"any_info {{ {NODE} {{ op: '\\377' }} }}", "column 12: NodeDef.op has invalid UTF-8"),
        (f"any_info {{ {NODE} {{ op: <<END\n}} }}", "column 41: this string has no end"),
        (f"any_info {{ {NODE} op: 'a' }}", 'column 35: Expected "{" after a type URL'),
        ("any_info { [a/no.Such] {} }", 'column 24: Could not find type "a/no.Such"'),
    ],
)
def test_a_fault_in_or_after_an_expanded_any_has_its_own_place(text, error):
    with pytest.raises(tfn.DecodeError, match=error):
        tfn.from_text(text, INFO)


def test_the_options_reach_into_an_expanded_any():
    text = f"new {{ {NODE} {{ op: 1 }} }} any_info {{ {NODE}: < op: '}}' op: 'b' new: 1 > }}"
    found = tfn.from_text(text, INFO, allow_unknown_field=True, lenient=True)
    assert found.any_info().value() == oracle.pb2("NodeDef")(op="b").SerializeToString()
