"""Records to Arrow and back. Each library that keeps threads of its own gets its own process."""

import gc
import importlib.util
import io
import json
import tracemalloc

import numpy as np
import pytest

import tfnative as tfn
from support import DATA, needs_module, run_python
from support.records import (
    EXAMPLES,
    Trickle,
    example,
    file_of,
    flipped,
    framed,
    rows_of,
    sequence_example,
    unframed,
    written,
)
from tfnative.records import Dense, FeatureList, Ragged, Writer, batches, to_arrow

pytestmark = needs_module("pyarrow")
if importlib.util.find_spec("pyarrow"):
    import pyarrow as pa
    import pyarrow.compute as pc

EXPECTED = json.loads((DATA / "expected.json").read_text())["examples.tfrecord"]
SEQUENCES = [
    sequence_example(example(id=[1]), at=[[1], [2]], xy=[[0.5, 1.5]], w=[[b"a"], bytes, None]),
    sequence_example(example(id=[2]), at=[]),
]


def table_of(source, features=None, **options):
    table = to_arrow(source, features, **options).read_all()
    table.validate(full=True)
    return table


def test_the_types_and_the_values():
    reader = to_arrow(EXAMPLES)
    assert isinstance(reader, pa.RecordBatchReader)
    assert dict(zip(reader.schema.names, reader.schema.types, strict=True)) == {
        "blob": pa.large_binary(),
        "embedding": pa.list_(pa.float32(), 16),
        "label": pa.int64(),
        "tokens": pa.large_list(pa.int64()),
        "weight": pa.large_list(pa.float32()),
    }
    found, rows = reader.read_all().to_pydict(), rows_of(batches(EXAMPLES, batch_size=9))
    assert found["tokens"] == EXPECTED["tokens"]
    assert found == rows | {"weight": [row or None for row in rows["weight"]]}


@pytest.mark.parametrize(
    ("form", "values", "expected"),
    [
        (Ragged("int64"), int, [None, [], None]),
        (Ragged("bytes"), [b"a\0", b""], [None, [b"a\0", b""], None]),
        (Dense("float32", default=2), [0.5], [2, 0.5, 2]),
        (Dense("int64", (2, 1), [8, 9]), [1, 2], [[[8], [9]], [[1], [2]], [[8], [9]]]),
        (Dense("bytes", 2, "-"), [b"a", b"b"], [[b"-", b"-"], [b"a", b"b"], [b"-", b"-"]]),
        (Dense("bytes", default=b"\0"), None, [b"\0"] * 3),
        (Dense("int64", default=4), None, [4] * 3),
    ],
    ids=repr,
)
def test_a_missing_feature_is_null_or_its_default(form, values, expected):
    file = file_of(b"", example(x=values), example(x=None))
    assert table_of(file, {"x": form})["x"].to_pylist() == expected


def test_feature_lists():
    assert table_of(file_of(*SEQUENCES)).to_pydict() == {
        "at": [[1, 2], []],
        "id": [1, 2],
        "w": [[[b"a"], [], None], None],
        "xy": [[[0.5, 1.5]], None],
    }
    features = {"w": FeatureList(Dense("bytes", default=b"-"))}
    gaps = file_of(sequence_example(w=[None, [b"a"]]))
    assert table_of(gaps, features).to_pydict() == {"w": [[b"-", b"a"]]}


def test_a_round_trip_gives_the_same_messages():
    for records in SEQUENCES, unframed(EXAMPLES.read_bytes()):
        again = written(table_of(file_of(*records)))
        assert [tfn.parse(one, tfn.SequenceExample) for one in again] == [
            tfn.parse(one, tfn.SequenceExample) for one in records
        ]


def test_records_with_no_features_are_still_counted():
    assert table_of(file_of(b"", b"")).num_rows == 2
    assert table_of(file_of(), {"x": Dense("int64")}).shape == (0, 1)


def test_arrow_copies_nothing_and_python_makes_no_values(tmp_path):
    with Writer(tmp_path / "file") as writer:
        writer.write_batch({"x": [[b"a value"] * 1000] * 200, "y": np.arange(200)})
    allocated = pa.total_allocated_bytes()
    tracemalloc.start()
    table = to_arrow(tmp_path / "file").read_all()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert pa.total_allocated_bytes() == allocated
    assert peak < 20 * 200_000  # a bytes object takes 40
    gc.collect()
    assert pc.list_flatten(table["x"]).unique().to_pylist() == [b"a value"]


def test_it_streams():
    file = io.BytesIO(EXAMPLES.read_bytes() * 500)
    assert to_arrow(file).read_next_batch().num_rows > 0
    assert file.tell() < len(file.getvalue()) / 4
    assert table_of(Trickle(EXAMPLES.read_bytes(), 999)).num_rows == 200


def test_damage_raises_or_is_skipped():
    good = framed(example(x=[1]))
    data = good + flipped(good, 14) + good
    with pytest.raises(tfn.RecordError, match="record 1"):
        table_of(io.BytesIO(data))
    with pytest.warns(tfn.records.SkippedRecordsWarning):
        assert table_of(io.BytesIO(data), on_error="skip").num_rows == 2


def arrow_columns():
    words, lists = ["a", None, ""], [[1, 2], None, []]
    as_words, as_lists = [[b"a"], None, [b""]], [[1, 2], None, int]
    for kind in pa.string(), pa.large_string(), pa.binary(), pa.string_view(), pa.binary_view():
        yield pa.array(words, kind), as_words
    for kind in pa.list_, pa.large_list, pa.list_view:
        yield pa.array(lists, kind(pa.int8())), as_lists
    yield pa.array(words).dictionary_encode(), as_words
    yield pc.run_end_encode(pa.array(words)), as_words
    yield pa.array(["-", *words, "-"])[1:4], as_words
    yield pa.array([[9], *lists, [9]])[1:4], as_lists
    yield pa.chunked_array([lists[:1], [], lists[1:]], pa.list_(pa.int64())), as_lists
    yield pa.array([b"a\0"], pa.binary(2)), [[b"a\0"]]
    yield pa.array([2**62 + 1, None]), [[2**62 + 1], None]
    yield pa.array([None, True, False]), [None, [1], [0]]
    yield pa.array(np.array([0.5], np.float16)), [[0.5]]
    yield pa.array([[9, 9], [1, 2], None], pa.list_(pa.uint8(), 2))[1:], [[1, 2], None]
    yield pa.array([[[1], [2]]], pa.list_(pa.list_(pa.int32(), 1), 2)), [[1, 2]]
    yield pa.array([["a", "b"], []]), [[b"a", b"b"], bytes]
    yield pa.nulls(2), [None, None]
    yield pa.array([], pa.string()), []
    yield pa.FixedShapeTensorArray.from_numpy_ndarray(np.arange(4).reshape(1, 2, 2)), [[0, 1, 2, 3]]


def test_every_layout_of_arrow_is_written_and_a_null_is_missing():
    for array, rows in arrow_columns():
        expected = [b"" if row is None else example(x=row) for row in rows]
        assert written({"x": array}) == expected, array.type
        assert written(pa.table({"x": array})) == expected, array.type


def test_a_record_batch_and_a_reader_are_tables_too():
    table = pa.table({"x": [1, 2]})
    expected = [example(x=[1]), example(x=[2])]
    assert written(table.to_batches()[0]) == written(table.to_reader()) == expected


def test_what_an_example_cannot_hold_is_named():
    for array, error, words in [
        (pa.array([2**63], pa.uint64()), OverflowError, "does not fit"),
        (pa.array([1], pa.timestamp("s")), TypeError, "timestamp"),
        (pa.array([{"a": 1}]), TypeError, "struct"),
        (pa.array([[1, None]]), tfn.EncodeError, "missing value"),
        (pa.array([[[[1], [1, 2]]]]), tfn.EncodeError, "lists"),
    ]:
        with pytest.raises(error, match=f"column 'x'.*{words}"):
            written(pa.table({"x": array}))
    with pytest.raises(tfn.EncodeError, match="'x' is given 2 times"):
        written(pa.table([[1], [2]], ["x", "x"]))


@needs_module("pandas")
def test_a_data_frame_keeps_a_named_index_and_drops_any_other():
    import pandas as pd

    frame = pd.DataFrame({"id": [1, 2, 3], "x": [0.5, None, 1.5]})
    rows = [example(id=[1], x=[0.5]), example(id=[2]), example(id=[3], x=[1.5])]
    assert written(frame) == written(frame.set_index("id")) == written(dict(frame)) == rows
    picked = frame.iloc[[2, 0, 1]]
    assert written(picked) == written(pa.table(picked)) == [rows[2], *rows[:2]]
    with pytest.raises(OverflowError, match="column 'x'"):
        written(pd.DataFrame({"x": [1, 2**70]}))


NEIGHBOURS = {
    "pandas": "frame = reader.read_pandas(); frame = frame[frame.label >= frame.label.min()]",
    "polars": "import polars; frame = polars.DataFrame(reader)",
    "duckdb": "import duckdb; frame = duckdb.sql('select * from reader')",
}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=needs_module(name)) for name in NEIGHBOURS]
)
def test_a_neighbour_reads_it_and_hands_it_back(name, tmp_path):
    code = f"""
        import sys
        from tfnative import records

        reader = records.to_arrow(sys.argv[1])
        {NEIGHBOURS[name]}
        with records.Writer(sys.argv[2]) as writer:
            writer.write_batch(frame)
    """
    run_python(code, EXAMPLES, tmp_path / "copy")
    assert list(tfn.records.read(tmp_path / "copy", tfn.Example)) == list(
        tfn.records.read(EXAMPLES, tfn.Example)
    )


@needs_module("duckdb")
def test_a_query_may_stop_early(tmp_path):
    (tmp_path / "file").write_bytes(EXAMPLES.read_bytes() * 2000)
    code = """
        import sys, duckdb
        from tfnative import records

        reader = records.to_arrow(sys.argv[1])
        print(duckdb.sql("select tokens from reader limit 3").fetchall())
    """
    found = run_python(code, tmp_path / "file", timeout=120)
    assert found.strip() == str([(row,) for row in EXPECTED["tokens"][:3]])


def test_without_pyarrow_the_error_names_the_extra():
    code = """
        import sys
        sys.modules["pyarrow"] = None
        from tfnative import records

        try:
            records.to_arrow(sys.argv[1])
        except ImportError as error:
            print(error)
    """
    assert "`arrow` extra" in run_python(code, EXAMPLES)
