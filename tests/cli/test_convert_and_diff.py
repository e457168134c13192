import pytest
from google.protobuf import json_format, text_format

import tfnative as tfn
from support import DATA, oracle
from support.command import run

GRAPH = DATA / "cond_graph.pb"


@pytest.mark.parametrize("name", ["cond_graph.pb", "cond_graph.pbtxt", "cond_graph.json"])
def test_convert_to_each_format(name, tmp_path):
    cls = oracle.pb2("GraphDef")
    expected = cls.FromString(GRAPH.read_bytes())
    assert text_format.Parse(run("convert", DATA / name).out, cls()) == expected
    assert json_format.Parse(run("convert", DATA / name, "--json").out, cls()) == expected
    piped = run("convert", "-", "-", "--to", "binary", stdin=(DATA / name).read_bytes())
    assert cls.FromString(piped.raw) == expected
    assert run("convert", DATA / name, tmp_path / "g.json") == (0, b"", "")
    assert json_format.Parse((tmp_path / "g.json").read_text(), cls()) == expected


def test_convert_keeps_unknown_fields_or_fails(tmp_path):
    data = GRAPH.read_bytes() + b"\xf8\x01\x05"
    done = run("convert", "-", tmp_path / "g.pbtxt", stdin=data)
    assert done.status == 1 and "--discard-unknown" in done.err
    assert not (tmp_path / "g.pbtxt").exists()
    assert run("convert", "-", "--discard-unknown", stdin=data) == run("convert", GRAPH)


def test_equal_files_in_two_formats():
    assert run("diff", DATA / "cond_graph.json", DATA / "cond_graph.pbtxt") == (0, b"", "")


def test_differences_by_path():
    graph = tfn.load(GRAPH)
    for node in graph.mutable_node():
        node.set_device("\x1b")
    data, count = tfn.serialize(graph), graph.node_size()
    done = run("diff", GRAPH, "-", "--limit", 1, stdin=data)
    assert done.status == 1
    assert done.rows == [
        rf"node[0].device: '' != '\x1b' (in '{graph.node(0).name()}')",
        f"... and {count - 1} more differences; --limit 0 lists them all",
    ]
    found = run("diff", GRAPH, "-", "--json", "--limit", 0, stdin=data).json
    assert found["count"] == count
    assert [d["path"] for d in found["differences"]] == [f"node[{i}].device" for i in range(count)]


def test_tolerance(tmp_path):
    for name, value in [("a", 1.0), ("b", 1.01)]:
        (tmp_path / name).write_text(f"dtype: DT_FLOAT float_val: {value}")
    options = [[], ["--rtol", 0.001], ["--rtol", 0.1], ["--atol", 0.1]]
    assert [run("diff", tmp_path / "a", tmp_path / "b", *o).status for o in options] == [1, 1, 0, 0]


def test_record_files(tmp_path):
    plain = DATA / "examples.tfrecord"
    assert run("diff", plain, DATA / "examples.tfrecord.gz").status == 0
    examples = list(tfn.records.read(plain, tfn.Example))
    examples[1].mutable_features().mutable_feature()["tokens"].mutable_int64_list().set_value(0, 7)
    with tfn.records.Writer(tmp_path / "changed") as writer:
        for example in examples[:-1]:
            writer.write(example)
    changed, missing = run("diff", plain, tmp_path / "changed").rows
    assert changed == 'record[1].features.feature["tokens"].int64_list.value[0]: 5742 != 7'
    assert missing.startswith("record[199]: ") and missing.endswith("!= (absent)")
