import json
import math
from collections import Counter

import numpy as np
import pytest

import tfnative as tfn
from support import DATA, oracle, run_python
from support.command import run

EXPECTED = json.loads((DATA / "expected.json").read_text())
RESPONSE = DATA / "run_callable_response.pb"
EVENTS = DATA / "events.out.tfevents.0.sample"


def show(message, *options):
    return run("show", "-", *options, stdin=tfn.serialize(message))


def test_a_response():
    expected = EXPECTED[RESPONSE.name]
    theirs = oracle.pb2("RunCallableResponse").FromString(RESPONSE.read_bytes())
    nodes = [node for device in theirs.metadata.step_stats.dev_stats for node in device.node_stats]
    slowest = max(nodes, key=lambda node: node.all_end_rel_nanos)
    rows = run("show", RESPONSE).rows
    assert rows[:2] == [
        "RunCallableResponse, 71.1 KiB, 10 fetches",
        "# dtype shape size first values",
    ]
    for index, fetch in enumerate(expected["fetch"]):
        dtype = fetch["dtype"].replace("object", "string")
        assert rows[2 + index].startswith(f"{index} {dtype} {fetch['shape']} ")
    first = np.frombuffer(theirs.fetch[0].tensor_content, np.float32)[:4]
    assert rows[2].endswith(f"32.0 KiB {' '.join(f'{value:.4g}' for value in first)} ...")
    assert rows[13] == f"Slowest 5 of {expected['node_stats']} traced nodes:"
    assert rows[15].startswith(f"{slowest.all_end_rel_nanos / 1000:,.1f} us {slowest.node_name} ")
    assert run("show", RESPONSE, "--json").json["fetches"][0]["first_values"] == first.tolist()


def test_a_response_is_the_same_without_ml_dtypes():
    code = """
        import sys
        sys.modules["ml_dtypes"] = None
        from tfnative._cli import main
        sys.exit(main(["show", sys.argv[1]]))
    """
    assert run_python(code, RESPONSE) == run("show", RESPONSE).out


def test_a_bad_or_huge_tensor_does_not_stop_the_rest():
    huge = {"dtype": tfn.DT_FLOAT, "tensor_shape": {"dim": [{"size": 1 << 40}]}, "float_val": [1]}
    cut = {"dtype": tfn.DT_FLOAT, "tensor_content": b"abc"}
    odd = np.array([math.nan, -math.inf, 1j])
    response = tfn.RunCallableResponse(fetch=[huge, cut, odd])
    assert show(response).rows[-1] == "No trace."
    first, second, third = show(response, "--json").json["fetches"]
    assert first["bytes"] == 4 << 40 and "error" in second
    assert third["first_values"] == [["NaN", 0], ["-Infinity", 0], [0, 1]]


def test_a_graph():
    found = run("show", DATA / "graph.pb", "--json").json
    assert found["ops"] == EXPECTED["graph.pb"]["ops"]
    rows = run("show", DATA / "graph.pb").rows
    assert rows[1:5] == ["1,087 nodes", "count op", "263 Placeholder", "262 ReadVariableOp"]


def test_functions_count_and_constants_are_sorted_by_size():
    def constant(name, size):
        return {"name": name, "op": "Const", "attr": {"value": {"tensor": np.ones(size, "f4")}}}

    function = {"signature": {"name": "f"}, "node_def": [constant("b", 512), {"op": "Relu"}]}
    graph = tfn.GraphDef(
        node=[constant("a", 2), constant("c", 3)], library={"function": [function]}
    )
    assert show(graph).rows[1:] == [
        *("2 nodes, and 2 more in 1 function", "count op", "3 Const", "1 Relu", ""),
        *("Largest 3 of 3 constants, 2.0 KiB in all:", "name dtype shape size first values"),
        "b (in f) float32 [512] 2.0 KiB 1 1 1 1 ...",
        "c float32 [3] 12 B 1 1 1",
        "a float32 [2] 8 B 1 1",
    ]


def test_a_saved_model(tmp_path):
    data = (DATA / "saved_model.pb").read_bytes()
    (tmp_path / "saved_model.pb").write_bytes(data)
    theirs = oracle.pb2("SavedModel").FromString(data).meta_graphs[0]
    [meta] = run("show", tmp_path, "--json").json["meta_graphs"]
    assert list(meta["signatures"]) == EXPECTED["saved_model.pb"]["signatures"]
    inner = [node for function in theirs.graph_def.library.function for node in function.node_def]
    assert meta["graph"]["ops"] == Counter(node.op for node in [*theirs.graph_def.node, *inner])
    rows = run("show", tmp_path).rows
    assert "Tags: serve" in rows
    [(key, info)] = theirs.signature_def["serving_default"].inputs.items()
    shape = str([dim.size for dim in info.tensor_shape.dim]).replace("-1", "?")
    assert f"input {key} float32 {shape} {info.name}" in rows
    assert run("show", "-", stdin=theirs.SerializeToString()).rows[1:] == rows[1:]


def test_the_smaller_kinds():
    response = tfn.load(RESPONSE)
    assert show(response.metadata()).rows[1] == "Slowest 5 of 23 traced nodes:"
    assert show(response.fetch(5)).rows[2] == "string [4] 4 B b'3' b'3' b'3' b'3'"
    features = {"n": {"int64_list": {"value": range(5)}}, "none": {}}
    rows = show(tfn.Example(features={"feature": features})).rows
    assert rows[2:] == ["n int64 5 0 1 2 3 ...", "none 0"]
    rows = run("show", DATA / "api_def.pb", "--type", "ApiDef").rows
    assert "graph_op_name 'Conv2D'" in rows and "in_arg 2 items" in rows


@pytest.mark.parametrize("suffix", ["", ".gz", ".zz"])
def test_a_record_file(suffix):
    path = DATA / f"examples.tfrecord{suffix}"
    first = oracle.pb2("Example").FromString(next(tfn.records.read(path)))
    found = run("show", path, "--json").json
    assert found["records"] == EXPECTED["examples.tfrecord"]["count"]
    assert set(found["features"]) >= set(first.features.feature)
    done = run("show", "-", stdin=path.read_bytes())
    assert done.status == 0
    assert done.rows[0].startswith("Record file, 200 Example records, ")
    assert "tokens int64 ragged" in done.rows


def test_records_that_are_not_messages(tmp_path):
    with tfn.records.Writer(tmp_path / "r") as writer:
        writer.write(b"plain text")
    assert run("show", tmp_path / "r").rows == ["Record file, 1 record, 10 B"]


def test_a_damaged_record_file_shows_the_rest_and_fails():
    done = run("show", "-", stdin=(DATA / "examples.tfrecord").read_bytes()[:-5])
    assert done.status == 1
    assert done.rows[0].startswith("Record file, 199 Example records")
    assert done.err.count("\n") == 1 and "standard input: record 199" in done.err


def test_an_event_file():
    events = [oracle.pb2("Event").FromString(record) for record in tfn.records.read(EVENTS)]
    counts = Counter(value.tag for event in events for value in event.summary.value)
    tags = run("show", EVENTS, "--json").json["tags"]
    assert {name: tag["count"] for name, tag in tags.items()} == counts
    assert tags["loss"]["kind"] == "scalars"
    assert tags["loss"]["last_value"] == tfn.as_numpy(
        tfn.parse(events[-1].summary.value[0].tensor.SerializeToString(), tfn.TensorProto)
    )
    rows = run("show", EVENTS).rows
    assert rows[0].startswith(f"Event file, {len(events)} Event records")
    assert [row.split()[0] for row in rows[2:]] == sorted(counts)


def test_control_characters_are_escaped():
    evil = "\x1b[2J\x9b\u202e\r\n"
    node = {"name": evil, "op": "Const", "attr": {"value": {"tensor": np.array([evil], object)}}}
    meta = tfn.MetaGraphDef(
        meta_info_def={"tags": [evil], "tensorflow_version": evil},
        signature_def={evil: {"method_name": evil, "inputs": {evil: {"name": evil}}}},
        graph_def={"node": [node, {"op": evil}]},
    )
    for options in ([], ["--json"]):
        out = show(meta, "-t", "MetaGraphDef", *options).out
        assert out.count("[2J") == 9
        assert out.replace("\n", "").isprintable()
