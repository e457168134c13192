import bz2
import codecs
import gzip
import io
import os
import re
import shutil
import threading
import zipfile

import numpy as np
import pytest
from google.protobuf import json_format, text_format

import tfnative as tfn
from support import DATA, oracle


def sample(name, kind):
    return oracle.pb2(kind).FromString((DATA / name).read_bytes())


def one_of_each():
    response = sample("run_callable_response.pb", "RunCallableResponse")
    model = sample("saved_model.pb", "SavedModel")
    example = oracle.pb2("Example")
    return {
        "graph": sample("cond_graph.pb", "GraphDef"),
        "graph of one node": oracle.pb2("GraphDef")(node=[{"name": "a", "op": "NoOp"}]),
        "model": model,
        "meta graph": model.meta_graphs[0],
        "response": response,
        "response without a trace": type(response)(fetch=response.fetch[1:2]),
        "metadata": response.metadata,
        **{f"tensor {index}": response.fetch[index] for index in (1, 5, 6, 7)},
        "example": example.FromString(next(tfn.records.read(DATA / "examples.tfrecord"))),
        **{
            f"example of {kind}": example(features={"feature": {"x": {kind: {"value": [value]}}}})
            for kind, value in [("bytes_list", b"y" * 40), ("int64_list", 1), ("float_list", 2.0)]
        },
    }


MESSAGES = one_of_each()
WRITERS = {
    "binary": lambda message: message.SerializeToString(),
    "text": lambda message: text_format.MessageToString(message).encode(),
    "json": lambda message: json_format.MessageToJson(message).encode(),
}


def load(data, cls=None):
    return tfn.load(io.BytesIO(data), cls)


def cond_graph():
    return tfn.parse((DATA / "cond_graph.pb").read_bytes(), tfn.GraphDef)


@pytest.mark.parametrize("form", WRITERS)
@pytest.mark.parametrize("name", MESSAGES)
def test_format_and_type_are_recognized(name, form):
    theirs = MESSAGES[name]
    cls = tfn.message_class(theirs.DESCRIPTOR.full_name)
    data = WRITERS[form](theirs)
    for message in (load(data), load(data, cls), load(gzip.compress(data))):
        assert type(message) is cls
        assert message == tfn.parse(theirs.SerializeToString(), cls)


@pytest.mark.parametrize("form", WRITERS)
@pytest.mark.parametrize("name", MESSAGES)
def test_the_wrong_type_is_refused_and_the_right_one_named(name, form):
    right = MESSAGES[name].DESCRIPTOR.name
    data = WRITERS[form](MESSAGES[name])
    for wrong in {message.DESCRIPTOR.name for message in MESSAGES.values()} - {right}:
        with pytest.raises(tfn.DecodeError, match=f"asked for, {wrong}: it fits {right}$"):
            load(data, getattr(tfn, wrong))


def test_an_ambiguous_file_names_its_candidates():
    data = oracle.pb2("GraphDef")(node=[{"name": "a"}]).SerializeToString()
    with pytest.raises(tfn.DecodeError, match="ambiguous: it fits GraphDef or MetaGraphDef"):
        load(data)
    assert load(data, tfn.GraphDef).node(0).name() == "a"


@pytest.mark.parametrize("data", [b"", b"\n\n", b"# nothing\n", b"{}"])
def test_an_empty_message_needs_a_type(data):
    with pytest.raises(tfn.DecodeError, match="empty"):
        load(data)
    assert load(data, tfn.GraphDef) == tfn.GraphDef()


@pytest.mark.parametrize("form", WRITERS)
@pytest.mark.parametrize(
    ("name", "kind"), [("api_def.pb", "ApiDef"), ("values_def.pb", "ValuesDef")]
)
def test_another_type_is_named_and_loads_with_cls(name, kind, form):
    data = WRITERS[form](sample(name, kind))
    with pytest.raises(tfn.DecodeError, match=f"not one that is recognized, but it fits .*{kind}"):
        load(data)
    cls = getattr(tfn, kind)
    assert load(data, cls) == tfn.parse((DATA / name).read_bytes(), cls)


def test_a_sequence_example_does_not_pass_as_an_example():
    steps = {"feature_list": {"steps": {"feature": [{"int64_list": {"value": [1]}}]}}}
    theirs = oracle.pb2("SequenceExample")(
        context=MESSAGES["example"].features, feature_lists=steps
    )
    with pytest.raises(tfn.DecodeError, match="fits SequenceExample"):
        load(theirs.SerializeToString())


def test_fields_from_a_newer_writer_are_kept():
    data = (DATA / "cond_graph.pb").read_bytes() + b"\xf8\x01\x05"
    for cls in (None, tfn.GraphDef):
        assert load(data, cls) == tfn.parse(data, tfn.GraphDef)


@pytest.mark.parametrize("cls", [None, tfn.GraphDef])
def test_a_cut_file_says_where(cls):
    data = (DATA / "graph.pb").read_bytes()
    for size in (100, 5001, len(data) // 2, len(data) - 1):
        with pytest.raises(
            tfn.DecodeError, match=r"GraphDef: the data is truncated.* at byte|\(at"
        ):
            load(data[:size], cls)
    with pytest.raises(tfn.DecodeError, match="gzip data is damaged or truncated"):
        load(gzip.compress(data)[:-20], cls)


@pytest.mark.parametrize("value", ["v" * size for size in (10, 32, 35, 91, 123)])
def test_binary_that_is_all_printable(value):
    data = oracle.pb2("ValuesDef")(values=[value]).SerializeToString()
    assert list(load(data, tfn.ValuesDef).values()) == [value]


SAVED_AS = {
    "BOM": lambda text: codecs.BOM_UTF8 + text.encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "Ctrl-Z": lambda text: text.encode() + b"\x1a",
    "blank lines": lambda text: ("\n \n" + text.replace("\n", " \n\n")).encode(),
    "tabs": lambda text: text.replace("  ", "\t").encode(),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16BE with a BOM": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    **{
        name: lambda text, name=name: text.encode(name)
        for name in ("utf-16-le", "utf-16-be", "utf-32", "utf-32-be")
    },
}


@pytest.mark.parametrize("how", SAVED_AS)
@pytest.mark.parametrize("name", ["cond_graph.pbtxt", "cond_graph.json"])
def test_files_as_people_save_them(name, how):
    comment, parse = ("# a comment\n", tfn.from_text) if "txt" in name else ("", tfn.from_json)
    data = SAVED_AS[how](comment + (DATA / name).read_text())
    assert load(data) == parse(data, tfn.GraphDef) == cond_graph()


def test_json_with_proto_names():
    text = json_format.MessageToJson(MESSAGES["graph"], preserving_proto_field_name=True)
    assert "tensor_shape" in text
    assert load(text.encode()) == cond_graph()


@pytest.mark.parametrize("name", ["cond_graph.pbtxt", "cond_graph.json"])
def test_a_slip_is_placed_without_a_type_too(name, tmp_path):
    lines = (DATA / name).read_text().splitlines()
    path = tmp_path / name
    for line in (0, 20):
        path.write_text("\n".join([*lines[:line], " // note", *lines[line:]]))
        where = rf"^{re.escape(str(path))}: .*GraphDef.* line {line + 1}, column 2: .*comment"
        with pytest.raises(tfn.DecodeError, match=where):
            tfn.load(path)


def zipped(name):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        archive.writestr(name, "{}")
    return output.getvalue()


@pytest.mark.parametrize("cls", [None, tfn.GraphDef])
@pytest.mark.parametrize(
    ("data", "name"),
    [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 9\n", "Git LFS pointer"),
        (b"\n\n<!DOCTYPE html>\n<html></html>", "HTML page"),
        ("<html></html>".encode("utf-16"), "HTML page"),
        (gzip.compress(b"<HTML lang=en>"), "HTML page"),
        (zipped("metadata.json"), r"is a \.keras archive"),
        (zipped("other"), "zip archive"),
        (b"\x89HDF\r\n\x1a\n" + bytes(100), "HDF5"),
        (b"\x1c\0\0\0TFL3" + bytes(100), "TensorFlow Lite"),
        (bz2.compress(b"node {}"), "bzip2"),
        *[
            ((DATA / name).read_bytes(), "record file")
            for name in sorted(os.listdir(DATA))
            if "tfrecord" in name or "tfevents" in name
        ],
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_named(data, name, cls, tmp_path):
    (tmp_path / "model.pb").write_bytes(data)
    for source in (tmp_path / "model.pb", io.BytesIO(data)):
        with pytest.raises(tfn.DecodeError, match=name):
            tfn.load(source, cls)


def test_a_saved_model_folder(tmp_path):
    version = tmp_path / "1"
    version.mkdir()
    (version / "saved_model.pbtxt").write_bytes(WRITERS["text"](MESSAGES["model"]))
    expected = tfn.parse((DATA / "saved_model.pb").read_bytes(), tfn.SavedModel)
    assert tfn.load(version) == expected
    (version / "saved_model.pbtxt").unlink()
    shutil.copy(DATA / "saved_model.pb", version)
    assert tfn.load(str(version), tfn.SavedModel) == expected
    with pytest.raises(IsADirectoryError, match=r"no saved_model\.pb.*there is one in 1"):
        tfn.load(tmp_path)


@pytest.mark.parametrize("mmap", [False, True])
def test_file_objects(mmap, tmp_path):
    data = (DATA / "cond_graph.pb").read_bytes()
    (tmp_path / "a.gz").write_bytes(gzip.compress(data))
    (tmp_path / "b").write_bytes(b"skip" + data)
    with (
        gzip.open(tmp_path / "a.gz") as inflating,
        open(tmp_path / "a.gz", "rb") as compressed,
        open(tmp_path / "b", "rb") as moved,
        open(DATA / "cond_graph.pbtxt") as text,
        open(DATA / "cond_graph.json", "rb", buffering=0) as raw,
    ):
        moved.read(4)
        for file in (inflating, compressed, moved, text, raw):
            assert tfn.load(file, mmap=mmap) == cond_graph()
            assert not file.closed


def test_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    data = (DATA / "graph.pb").read_bytes()
    writer = threading.Thread(target=pipe.write_bytes, args=[data])
    writer.start()
    assert tfn.load(pipe, mmap=True) == tfn.parse(data, tfn.GraphDef)
    writer.join()


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with open(tmp_path / "huge.pb", "wb") as file:
        file.truncate(2**31)
    with pytest.raises(tfn.DecodeError, match="2 GiB limit"):
        tfn.load(tmp_path / "huge.pb")


def test_wrong_arguments(tmp_path):
    with pytest.raises(FileNotFoundError):
        tfn.load(tmp_path / "none.pb")
    with pytest.raises(TypeError, match=r"not bytes; .* parse\(\)"):
        tfn.load(b"\n\0")
    with pytest.raises(TypeError, match="message class"):
        tfn.load(DATA / "graph.pb", np.ndarray)
    with (
        open(DATA / "graph.pb", encoding="utf-8") as file,
        pytest.raises(tfn.DecodeError, match="binary mode"),
    ):
        tfn.load(file)


@pytest.mark.parametrize("name", ["g.pb", "g.pbtxt", "g.json"])
def test_java_messages_and_builders(name, tmp_path):
    message = tfn.load(DATA / name.replace("g", "cond_graph", 1), tfn.java.GraphDef)
    assert type(message) is tfn.java.GraphDef
    assert tfn.java.pointer_of(message) == cond_graph()
    with pytest.raises(tfn.ReadOnlyError):
        tfn.java.pointer_of(message).Clear()
    for saved in (message, message.toBuilder()):
        tfn.save(saved, tmp_path / name)
        assert tfn.load(tmp_path / name) == cond_graph()
        assert tfn.to_dict(saved) == tfn.to_dict(cond_graph())


@pytest.mark.parametrize(
    ("data", "error"),
    [
        (b'node {\n name: "a"\n', "line 3, column 1: .*cut off or lack a closing brace"),
        (b'node {\n\x1b name: "a" }', "line 2, column 1: Invalid control character"),
        (b'{"node": [\0]}', "line 1, column 11: a NUL"),
        (b"\x01" + (DATA / "examples.tfrecord").read_bytes()[1:], "first header is damaged"),
    ],
    ids=["cut text", "escape in text", "NUL in JSON", "record header"],
)
def test_damage_is_described_in_the_files_own_format(data, error):
    with pytest.raises(tfn.DecodeError, match=error):
        load(data)
