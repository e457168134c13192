"""Record files of a loaded type: by index, in Arrow and Parquet, and on the command line."""

import importlib.util
import io
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from google.protobuf import json_format, text_format

import tfnative as tfn
from support import ROOT, needs_module, run_python
from support.command import run
from support.records import EXAMPLES, field, framed, unframed, until_error, varint, with_warnings
from support.schemas import both, load_text
from tfnative import records

needs_arrow = needs_module("pyarrow")
if importlib.util.find_spec("pyarrow"):
    import pyarrow.parquet as pq

DRIVE = """
syntax = "proto3";
package cars;
message Mark {}
message Track { string kind = 1; repeated float speeds = 2; Mark parked = 3; }
message Drive {
  int32 id = 1;
  repeated Track tracks = 2;
  Mark checked = 3;
  repeated Mark stops = 4;
  map<string, Mark> seen = 5;
}
"""
COUNT = 50


def row(number):
    """As Parquet holds it."""
    tracks = [
        {"kind": f"é\u2028{n}", "speeds": [0.5] * n, "parked": n == 1 or None}
        for n in range(number % 4)
    ]
    seen = [("a", True)] * (number % 2)
    checked, stops = number % 3 == 0 or None, [True] * (number % 5)
    return {"id": number, "tracks": tracks, "checked": checked, "stops": stops, "seen": seen}


def with_marks(value):
    if isinstance(value, dict):
        return {key: with_marks(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(with_marks, value))
    return {} if value is True else value


def theirs(number):
    fields = with_marks(row(number))
    return json_format.ParseDict(
        fields | {"seen": dict(fields["seen"])}, both(DRIVE, "cars.Drive")[1]()
    )


def wires(*numbers):
    return [theirs(number).SerializeToString() for number in numbers or range(COUNT)]


@pytest.fixture
def cls():
    return both(DRIVE, "cars.Drive")[0]


@pytest.fixture
def drives(tmp_path):
    (tmp_path / "drive.proto").write_text(DRIVE)
    (tmp_path / "drives.tfrecord").write_bytes(framed(*wires()))
    return tmp_path / "drives.tfrecord"


def test_a_dataset_takes_its_schema_to_another_process(drives, cls, tmp_path):
    dataset = records.Dataset(drives, cls)
    assert list(map(tfn.serialize, dataset[[7, 0, 7]])) == wires(7, 0, 7)
    (tmp_path / "pickle").write_bytes(pickle.dumps(dataset))
    code = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb'))[-1].id())"
    assert run_python(code, tmp_path / "pickle") == f"{COUNT - 1}\n"


LOADER = """
    import json, sys
    from torch.utils.data import DataLoader
    import tfnative as tfn

    Drive = tfn.schemas.load(sys.argv[2]).message_class("cars.Drive")
    messages, raw = tfn.records.Dataset(sys.argv[1], Drive), tfn.records.Dataset(sys.argv[1], bytes)
    options, epochs = {"batch_size": 8, "shuffle": True, "num_workers": 2}, []
    for start in "fork", "spawn":
        loader = DataLoader(messages, collate_fn=list, multiprocessing_context=start, **options)
        drives = [drive for batch in loader for drive in batch]
        assert {type(drive) for drive in drives} == {Drive}
        epochs.append([tfn.serialize(drive).hex() for drive in drives])
    epochs.append([tfn.serialize(one).hex() for one in DataLoader(messages, None, num_workers=2)])
    epochs.append([data.hex() for batch in DataLoader(raw, **options) for data in batch])
    print(json.dumps(epochs))
"""


@pytest.mark.ecosystem
@needs_module("torch")
def test_each_message_comes_once_an_epoch_from_a_real_loader(drives):
    epochs = json.loads(run_python(LOADER, drives, drives.with_name("drive.proto")))
    assert list(map(sorted, epochs)) == [sorted(data.hex() for data in wires())] * 4


@needs_arrow
def test_arrow_has_a_row_for_each_record_in_either_framing(drives, cls):
    expected = [with_marks(row(number)) for number in range(COUNT)]
    assert records.to_arrow(drives, cls).read_all().to_pylist() == expected
    stream = io.BytesIO(b"".join(varint(len(data)) + data for data in wires()))
    assert records.to_arrow(stream, cls=cls, framing="delimited").read_all().to_pylist() == expected
    picked = records.to_arrow(drives, cls, columns=["tracks.speeds"]).read_all().to_pylist()
    assert picked[2] == {"tracks": [{"speeds": []}, {"speeds": [0.5]}]}


@needs_arrow
def test_damage_is_skipped_and_an_unknown_field_is_not(cls):
    def ids(*more, **options):
        file = io.BytesIO(framed(*wires(1, 2), *more, *wires(3)))
        reader = records.to_arrow(file, cls, **options)
        return (number for batch in reader for number in batch["id"].to_pylist())

    given, error = until_error(ids(b"\x12\x05"))
    assert (given, error.record, error.offset) == ([1, 2], 2, len(framed(*wires(1, 2))))
    given, caught = with_warnings(ids(b"\x12\x05", b"\x08", on_error="skip"))
    assert (given, [warning.record for warning in caught]) == ([1, 2, 3], [2, 3])
    newer = wires(9)[0] + field(99, b"new")
    given, error = until_error(ids(newer, on_error="skip"))
    assert (given, error.record) == ([1, 2], 2)
    assert "discard_unknown" in str(error)
    assert list(ids(newer, discard_unknown=True)) == [1, 2, 9, 3]


@needs_arrow
def test_parquet_keeps_whether_an_empty_message_was_set(drives, cls, tmp_path):
    records.to_parquet(drives, output := tmp_path / "out.parquet", cls)
    assert pq.read_table(output).to_pylist() == list(map(row, range(COUNT)))
    records.to_parquet(drives, output, cls=cls, columns=["id"])
    assert pq.read_table(output).to_pydict() == {"id": list(range(COUNT))}
    with pytest.raises(tfn.EncodeError, match=r"its rows were cars\.Drive messages"):
        records.from_parquet(output, tmp_path / "back.tfrecord")
    with pytest.raises(tfn.EncodeError, match=r"cars\.Mark gives no column"):
        records.to_parquet(drives, output, load_text(DRIVE).message_class("cars.Mark"))
    with pytest.raises(tfn.RecordError, match="does not hold the type asked for"):
        records.to_parquet(EXAMPLES, output, cls, on_error="skip")
    assert pq.read_metadata(output).num_rows == COUNT
    assert not (tmp_path / "back.tfrecord").exists()


@needs_arrow
def test_the_command_line_makes_parquet(drives, tmp_path):
    schema, output = ("--schema", tmp_path / "drive.proto"), tmp_path / "out.parquet"
    assert "no known type; give it with --type or --schema" in run("convert", drives, output).err
    assert run("convert", drives, output, *schema) == (0, b"", "")
    assert pq.read_table(output).to_pylist() == list(map(row, range(COUNT)))
    assert run("show", output).rows[0].startswith(f"Parquet file, {COUNT} rows")
    assert run("diff", output, output).status == 0
    drives.write_bytes(framed(*wires(1), wires(2)[0] + field(99, b"new")))
    assert "record 1" in (refusal := run("convert", drives, output, *schema).err)
    assert "--discard-unknown" in refusal
    assert run("convert", drives, output, *schema, "--discard-unknown").status == 0
    assert pq.read_table(output).to_pylist() == [row(1), row(2)]


def test_json_lines_there_and_back(drives, tmp_path):
    schema, lines = ("--schema", tmp_path / "drive.proto"), tmp_path / "out.jsonl"
    assert run("convert", drives, lines, *schema) == (0, b"", "")
    expected = [json_format.MessageToDict(theirs(number)) for number in range(COUNT)]
    assert list(map(json.loads, lines.read_bytes().splitlines())) == expected
    assert "no known type" in run("convert", lines, tmp_path / "back").err
    assert run("convert", lines, tmp_path / "back", *schema) == (0, b"", "")
    assert unframed((tmp_path / "back").read_bytes()) == wires()


def test_the_head_is_text_that_google_reads(drives, tmp_path):
    shown = run("show", drives, "--head", 3, "--schema", tmp_path / "drive.proto").out.split("\n\n")
    assert [text_format.Parse(text, type(theirs(0))()) for text in shown] == [
        *map(theirs, range(3))
    ]


def test_a_type_that_starts_like_an_event_is_not_taken_for_one(tmp_path):
    reading = b"\x09" + np.float64(21.5).tobytes() + b"\x10\x07" + field(3, b"kitchen")
    (path := tmp_path / "readings.tfrecord").write_bytes(framed(reading))
    assert "no known type" in run("convert", path, "--json").err


def example_output(name, *arguments):
    command = [sys.executable, ROOT / "examples" / name, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@needs_arrow
@needs_module("duckdb")
def test_the_duckdb_example(tmp_path):
    assert example_output("duckdb_records.py", tmp_path / "drives.tfrecord") == [
        "Austin, car: 500 states, at up to 9 m/s",
        "Austin, cyclist: 500 states, at up to 4.5 m/s",
        "Phoenix, car: 500 states, at up to 18 m/s",
        "Phoenix, cyclist: 500 states, at up to 4.5 m/s",
    ]


@pytest.mark.ecosystem
@needs_arrow
@needs_module("distributed")
def test_the_dask_example_takes_a_loaded_type(drives, tmp_path):
    drives.with_name("drives-late.tfrecord").write_bytes(framed(*wires(77)))
    drives.with_name("drives-none.tfrecord").touch()
    options = "--type", "cars.Drive", "--schema", tmp_path / "drive.proto"
    printed = example_output("dask_parquet.py", tmp_path / "drives*", tmp_path / "out", *options)
    assert printed == [f"{COUNT + 1} rows in 3 files"]
    assert pq.read_table(tmp_path / "out").to_pylist() == list(map(row, [77, *range(COUNT)]))
