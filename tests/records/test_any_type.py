"""Records of built-in types other than Example: by index, in Arrow and in Parquet."""

import importlib.util
import io
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tfnative as tfn
from support import needs_module, oracle, run_python
from support.records import (
    EVENTS,
    EXAMPLES,
    example,
    file_of,
    flipped,
    framed,
    unframed,
    varint,
    with_warnings,
)
from tfnative import records
from tfnative._files.candidates import IN_RECORDS, RECOGNIZED
from tfnative._schema.registry import message_classes

needs_arrow = needs_module("pyarrow")
if importlib.util.find_spec("pyarrow"):
    import pyarrow.parquet as pq

RECORDS = unframed(EVENTS.read_bytes())
STEPS = [oracle.pb2("Event").FromString(record).step for record in RECORDS]


def test_a_dataset_gives_messages_or_bytes():
    events, raw = records.Dataset(EVENTS, tfn.Event), records.Dataset(EVENTS, cls=bytes)
    assert list(raw) == RECORDS
    assert [event.step() for event in events] == STEPS
    for picks in slice(None, None, -3), np.array([5, -1, 5]), np.arange(len(STEPS)) > 7, []:
        assert [event.step() for event in events[picks]] == np.array(STEPS)[picks].tolist()
        assert raw[picks] == np.array(RECORDS, object)[picks].tolist()
    assert raw.__getitems__([2, 1]) == [RECORDS[2], RECORDS[1]]
    with ThreadPoolExecutor(4) as pool:
        assert [one.step() for one in pool.map(events.__getitem__, range(len(STEPS)))] == STEPS
    with pytest.raises(IndexError):
        events[len(STEPS)]
    assert not hasattr(events, "features")


@pytest.mark.parametrize("cls", [tfn.Event, tfn.java.Event, bytes])
def test_a_pickled_dataset_keeps_its_class(cls):
    dataset = records.Dataset(EVENTS, cls)
    dataset.note = "kept"
    again = pickle.loads(pickle.dumps(dataset))
    assert (type(again[3]), again[3], again.note) == (cls, dataset[3], "kept")


def test_a_message_is_its_readers_own():
    dataset = records.Dataset(EVENTS, tfn.Event)
    first, second = dataset[[3, 3]]
    first.set_step(-1)
    assert second.step() == dataset[3].step() == STEPS[3]


def test_a_folder_gives_its_events_to_a_dataset_of_events(tmp_path):
    shutil.copy(EVENTS, tmp_path), shutil.copy(EXAMPLES, tmp_path)
    assert len(records.Dataset(tmp_path, tfn.Event)) == len(RECORDS)
    assert len(records.Dataset(tmp_path, tfn.Example)) == 200


def test_a_damaged_record_fails_only_when_it_is_read(tmp_path):
    data = framed(RECORDS[1], b"\x2a\x05", RECORDS[2])
    (path := tmp_path / "a").write_bytes(flipped(data, 15))
    dataset = records.Dataset(path, tfn.Event)
    assert dataset[2].step() == STEPS[2]
    for picks, record, cause in ([2, 0], 0, "CRC"), ([2, 2, 1], 1, "cannot parse"):
        with pytest.raises(tfn.RecordError, match=cause) as caught:
            dataset[picks]
        assert caught.value.record == record


USERS = [
    records.Dataset,
    pytest.param(lambda *a, **k: records.to_arrow(*a, **k).read_all(), marks=needs_arrow),
    pytest.param(
        lambda p, *a, **k: records.to_parquet(p, io.BytesIO(), *a, **k), marks=needs_arrow
    ),
]


@pytest.mark.parametrize("use", USERS)
def test_each_files_type_is_checked(use):
    with pytest.raises(tfn.RecordError, match=r"examples\.tfrecord: .* asked for, Event"):
        use([EVENTS, EXAMPLES], tfn.Event)


@pytest.mark.parametrize("use", USERS)
def test_what_is_no_message_class_is_refused(use):
    for wrong in tfn.Event(), oracle.pb2("Event"), str:
        for arguments, named in ([wrong], {}), ([], {"cls": wrong}):
            with pytest.raises(TypeError, match="message class"):
                use(EVENTS, *arguments, **named)
    with pytest.raises(TypeError, match="not both"):
        use(EXAMPLES, features={}, cls=tfn.Example)
    use(EXAMPLES, features={"label": records.Dense("int64")})


@needs_arrow
def test_options_for_messages_are_not_ignored_for_examples():
    for option in {"columns": ["label"]}, {"discard_unknown": True}:
        with pytest.raises(TypeError, match="needs a message class"):
            records.to_arrow(EXAMPLES, **option)


@needs_arrow
def test_delimited_examples_become_columns():
    rows = [example(x=[number]) for number in range(3)]
    data = b"".join(varint(len(row)) + row for row in rows)
    table = records.to_arrow(io.BytesIO(data), framing="delimited").read_all()
    assert table.to_pydict() == {"x": [0, 1, 2]}
    damaged = data + b"\x02\x0a\x05" + data
    with pytest.raises(tfn.RecordError, match=f"record 3 at byte {len(data)}"):
        records.to_arrow(io.BytesIO(damaged), framing="delimited").read_all()
    with pytest.warns(records.SkippedRecordsWarning, match="the rest of the file") as caught:
        records.to_parquet(
            io.BytesIO(damaged), output := io.BytesIO(), framing="delimited", on_error="skip"
        )
    assert (pq.read_table(output).to_pydict(), len(caught)) == ({"x": [0, 1, 2]}, 1)


@needs_arrow
def test_a_wrong_crc_is_skipped():
    file = io.BytesIO(flipped(EVENTS.read_bytes(), 15))
    batches, (warning,) = with_warnings(records.to_arrow(file, tfn.Event, on_error="skip"))
    assert [step for batch in batches for step in batch["step"].to_pylist()] == STEPS[1:]
    assert warning.record == 0


@needs_arrow
@pytest.mark.parametrize("type_id", sorted({*IN_RECORDS, *RECOGNIZED}))
def test_the_usual_types_can_be_stored(type_id):
    records.to_parquet(file_of(b"", b""), output := io.BytesIO(), message_classes[type_id])
    assert pq.ParquetFile(output).read(use_threads=False).num_rows == 2


PEAK = """
    import io, re, sys
    import tfnative as tfn

    with tfn.records.Writer(piece := io.BytesIO()) as writer:
        for step in range(1024):
            writer.write(tfn.Event(step=step, graph_def=bytes(1024)))
    files = (io.BytesIO(piece.getvalue()) for _ in range(int(sys.argv[1])))
    tfn.records.to_parquet(files, "/dev/null", tfn.Event, columns=["step", "graph_def"])
    print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


@pytest.mark.linux
@needs_arrow
@pytest.mark.no_asan("it holds freed memory back")
def test_memory_does_not_grow_with_the_files():
    small, large = (int(run_python(PEAK, mebibytes)) for mebibytes in (100, 500))
    assert large - small < 100 * 1024
