"""Tables of every dtype come back equal through records and Parquet, or are refused by name."""

import datetime
import decimal
import importlib.util
import io
import math
import numbers

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfnative as tfn
from support import needs_module, oracle, run_python
from support.command import run
from support.records import unframed
from tfnative import records

pytestmark = list(map(needs_module, ["pyarrow", "pandas", "polars"]))
if all(map(importlib.util.find_spec, ["pyarrow", "pandas", "polars"])):
    import pandas as pd
    import polars as pl
    import pyarrow as pa
    import pyarrow.parquet as pq

REFUSALS = TypeError, OverflowError, tfn.EncodeError


def rows_in(data):
    """As Google's protobuf reads them."""
    examples = map(oracle.pb2("Example").FromString, unframed(data))
    return [
        {
            name: list(getattr(one, kind).value) if (kind := one.WhichOneof("kind")) else []
            for name, one in example.features.feature.items()
        }
        for example in examples
    ]


def written(table):
    with records.Writer(file := io.BytesIO()) as writer:
        writer.write_batch(table)
    return rows_in(file.getvalue())


def through_parquet(path):
    records.from_parquet(path, file := io.BytesIO())
    return rows_in(file.getvalue())


def floats(width):
    whole = st.integers(-(2**26), 2**26).map(float) if width == 64 else st.nothing()
    return st.floats(width=width) | whole


def flat_types():
    """Each with its values, and whether an Example can hold its kind."""
    integers = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
    text, data = st.text(max_size=3), st.binary(max_size=3)
    return [
        *(
            (pa.type_for_alias(n), st.integers(np.iinfo(n).min, np.iinfo(n).max), True)
            for n in integers
        ),
        (pa.float16(), floats(16).map(np.float16), True),
        (pa.float32(), floats(32), True),
        (pa.float64(), floats(64), True),
        (pa.bool_(), st.booleans(), True),
        *((kind, text, True) for kind in (pa.string(), pa.large_string())),
        *((kind, data, True) for kind in (pa.binary(), pa.large_binary())),
        (pa.binary(2), st.binary(min_size=2, max_size=2), True),
        (pa.date32(), st.dates(), False),
        (pa.timestamp("ms"), st.integers(0, 2**40), False),
        (pa.duration("us"), st.integers(0, 2**40), False),
        (pa.time64("us"), st.times(), False),
        (pa.decimal128(20, 2), st.integers(0, 99).map(decimal.Decimal), False),
        (pa.struct({"a": pa.int8()}), st.just({"a": 1}), False),
        (pa.map_(pa.string(), pa.int8()), st.just([("a", 1)]), False),
    ]


@st.composite
def columns(draw):
    kind, values, is_understood = draw(st.sampled_from(flat_types()))
    shape = draw(st.sampled_from(["plain", "list", "large list", "pair", "coded"]))
    if shape == "pair":
        kind, values = pa.list_(kind, 2), st.lists(values, min_size=2, max_size=2)
    elif "list" in shape:
        kind = (pa.list_ if shape == "list" else pa.large_list)(kind)
        values = st.lists(values, max_size=3)
    rows = draw(st.lists(values if shape == "pair" else values | st.none(), min_size=3, max_size=5))
    array = pa.array(rows, kind)
    if shape == "coded" and is_understood and kind != pa.float16():
        array = array.dictionary_encode()
    return pa.chunked_array([array[1:2], array[2:]]), is_understood


def flattened(value):
    values = list(value) if isinstance(value, list | np.ndarray) else [value]
    return [one.encode() if isinstance(one, str) else one for one in values]


def assert_same(rows, expected, name="x"):
    """A float may be rounded to float32, but not one of a column of whole numbers."""
    assert [name in row for row in rows] == [value is not None for value in expected]
    wanted = [one for value in expected if value is not None for one in flattened(value)]
    found = [one for row in rows for one in row.get(name, ())]
    assert [len(row[name]) for row in rows if name in row] == [
        len(flattened(value)) for value in expected if value is not None
    ]
    finite = [float(x) for x in wanted if isinstance(x, float | np.floating) and math.isfinite(x)]
    may_round = not all(x.is_integer() for x in finite)
    for ours, theirs in zip(found, wanted, strict=True):
        if isinstance(theirs, numbers.Integral | bytes | np.bool_):
            assert ours == theirs and isinstance(ours, int | bytes)
        elif math.isnan(theirs):
            assert math.isnan(ours)
        else:
            assert ours == (
                float(np.float32(theirs)) if may_round or abs(theirs) > 2**64 else theirs
            )


def is_beyond_an_example(expected):
    values = [one for value in expected if value is not None for one in flattened(value)]
    return any(isinstance(one, numbers.Real) and abs(one) > 2**24 for one in values)


@settings(max_examples=600)
@given(columns(), st.sampled_from(["arrow", "parquet", "pandas", "polars"]))
def test_a_column_comes_back_equal_or_is_refused(tmp_path_factory, column, route):
    (array, is_understood), table = column, pa.table({"x": column[0]})
    expected = array.to_pylist()
    try:
        if route == "parquet":
            pq.write_table(table, path := tmp_path_factory.getbasetemp() / "column.parquet")
            rows = through_parquet(path)
        elif route == "pandas":
            rows = written(table.to_pandas(types_mapper=pd.ArrowDtype))
        else:
            rows = written(pl.from_arrow(table) if route == "polars" else table)
    except REFUSALS as error:
        assert "the column 'x'" in str(error)
        assert not is_understood or is_beyond_an_example(expected)
    else:
        assert is_understood
        assert_same(rows, expected)


@st.composite
def frames(draw):
    ids = draw(
        st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(0, 9), min_size=2, max_size=4)
    )
    count, name = len(ids), draw(st.sampled_from([None, "id"]))
    values = [None if draw(st.booleans()) else one for one in ids]
    dtype = draw(st.sampled_from(["Int64", object, "category", "float64", "Float64"]))
    column = pd.Series(values, dtype=object).astype(dtype)
    index = draw(
        st.sampled_from(
            [
                pd.RangeIndex(100, 100 - 3 * count, -3, name=name),
                pd.Index(ids, name=name),
                pd.Index([f"user-{one}" for one in ids], name=name),
            ]
        )
    )
    expected = [None if pd.isna(one) else one for one in column.tolist()]
    return pd.DataFrame({"x": column}).set_axis(index), expected


@settings(max_examples=200)
@given(frames(), st.sampled_from(["frame", "arrow", "parquet"]))
def test_a_frame_and_its_index_come_back_equal_or_are_refused(tmp_path_factory, made, route):
    frame, expected = made
    try:
        if route == "parquet":
            frame.to_parquet(path := tmp_path_factory.getbasetemp() / "frame.parquet")
            rows = through_parquet(path)
        else:
            rows = written(frame if route == "frame" else pa.Table.from_pandas(frame))
    except REFUSALS as error:
        assert "the column 'x'" in str(error) and "loat" in str(frame["x"].dtype)
        assert is_beyond_an_example(expected)
        return
    assert_same(rows, expected)
    name = frame.index.name or (None if frame.index.dtype.kind == "i" else "index")
    assert {key for row in rows for key in row} <= {"x", name}
    if name:
        assert_same(rows, frame.index.tolist(), name)


def test_indexes_at_the_edges(tmp_path):
    frame = pd.DataFrame({"id": [7, 9], "v": [1, 2]})
    both = pd.MultiIndex.from_tuples([(1, "a"), (2, "b")], names=[None, "k"])
    for given_frame, first in [
        (frame.set_index("id", drop=False), {"id": [7], "v": [1]}),
        (frame.set_axis(both), {"id": [7], "v": [1], "level_0": [1], "k": [b"a"]}),
    ]:
        given_frame.to_parquet(tmp_path / "t.parquet")
        assert written(given_frame)[0] == through_parquet(tmp_path / "t.parquet")[0] == first
    with pytest.raises(TypeError, match="the column 'index'"):
        written(frame.set_axis(pd.to_datetime(["2020-01-01"] * 2)))
    many = pd.DataFrame({"v": np.zeros(9000, int)}, pd.RangeIndex(5, 9005, name="id"))
    many.to_parquet(tmp_path / "t.parquet", row_group_size=5000)
    assert [row["id"][0] for row in through_parquet(tmp_path / "t.parquet")] == list(many.index)
    with pytest.raises(tfn.EncodeError, match="'id': pandas kept this index as a range"):
        written(pa.Table.from_pandas(many).slice(3))


def test_a_frame_needs_no_arrow_stream(monkeypatch):
    for cls in pd.DataFrame, pd.Series:
        monkeypatch.delattr(cls, "__arrow_c_stream__")
    assert written(pd.DataFrame({"x": [3]})) == [{"x": [3]}]


def test_what_is_not_understood_is_refused_by_name():
    unknown = pa.field("x", pa.int64(), metadata={"ARROW:extension:name": "money.cents"})
    for table in [
        pl.DataFrame({"x": pl.Series([object()], dtype=pl.Object)}),
        {"x": pl.Series([object()], dtype=pl.Object)},
        pd.DataFrame({"x": pd.period_range("2020", periods=1, freq="D")}),
        pd.DataFrame({"x": pd.interval_range(0, 1)}),
        pd.DataFrame({"x": [datetime.date.today()]}),
        pa.table({"x": pa.array([bytes(16)], pa.uuid())}),
        pa.table([[1]], schema=pa.schema([unknown])),
        pa.table({"x": pa.array([[1]], pa.list_(unknown))}),
        {"x": [np.timedelta64(1, "D")]},
        {"x": [decimal.Decimal(1)]},
    ]:
        with pytest.raises(TypeError, match="the column 'x'"):
            written(table)


@pytest.mark.parametrize("order", [(0, 1, 2), (0, 2, 1), (2, 0, 1)])
def test_a_tensor_s_permutation_is_applied(order):
    """By Arrow's specification, dimension i of a tensor is dimension `order[i]` of its storage."""
    stored = np.arange(4 * 24).reshape(4, 2, 3, 4)
    kind = pa.fixed_shape_tensor(pa.int64(), (2, 3, 4), permutation=order)
    rows = [*stored.reshape(4, -1).tolist(), None]
    column = pa.ExtensionArray.from_storage(kind, pa.array(rows, kind.storage_type))[1:]
    expected = [{"x": one.transpose(order).ravel().tolist()} for one in stored[1:]]
    assert written({"x": column}) == [*expected, {}]


def test_a_folder_has_pyarrow_s_rows_and_partitions_in_natural_order(tmp_path):
    table = pa.table({"n": range(24), "day": [*range(12)] * 2, "city": ["a/b"] * 12 + [None] * 12})
    pq.write_to_dataset(table, tmp_path / "t", partition_cols=["city", "day"])
    (tmp_path / "t" / "README.md").write_text("A stray file.")
    rows = through_parquet(tmp_path / "t")
    assert sorted(rows, key=lambda row: row["n"]) == written(table)
    assert [row["day"][0] for row in rows] == [*range(12)] * 2
    assert run("convert", tmp_path / "t", tmp_path / "r").status == 0
    assert "day int64" in run("show", tmp_path / "t").rows
    assert run("diff", tmp_path / "t", tmp_path / "r") == (0, b"", "")
    pq.write_to_dataset(
        codes := pa.table({"n": [1, 2], "zip": ["007", "7"]}), tmp_path / "z", ["zip"]
    )
    assert sorted(through_parquet(tmp_path / "z"), key=str) == written(codes)


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (["a.parquet", "_delta_log/0.json"], "Delta"),
        (["data/a.parquet", "metadata/v1.metadata.json"], "Iceberg"),
        (["train-00000-of-00001.parquet", "test-00000-of-00001.parquet"], "several splits"),
        (["train/a.parquet", "test/a.parquet"], "several splits"),
        (["p-00000-of-00003.parquet", "p-00002-of-00003.parquet"], "Shard 1 of 3 is missing"),
    ],
)
def test_a_folder_that_is_not_one_table(tmp_path, names, words):
    for name in names:
        (path := tmp_path / "t" / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table({"n": [1]}), path) if "parquet" in name else path.touch()
    for folder in {tmp_path / "t", *tmp_path.glob("t/data")}:
        done = run("convert", folder, tmp_path / "r")
        assert done.status == 1 and words in done.err
    if "pattern" in done.err:
        assert run("convert", done.err.split()[-1], tmp_path / "r").status == 0


def repeats():
    return pa.DictionaryArray.from_arrays([0] + [1] * 2047, [b"", bytes(200_000)])


@pytest.mark.linux
@pytest.mark.no_asan("it holds freed memory back")
@pytest.mark.parametrize(
    ("make", "options"),
    [
        (repeats, {"store_schema": False}),
        (repeats, {}),
        (lambda: pa.ListArray.from_arrays([0, *range(2049)], repeats()), {"store_schema": False}),
        (lambda: pa.array([b""] * 50_000 + [bytes(200_000)] * 2000), {"use_dictionary": False}),
    ],
    ids=["repeats", "dictionary", "lists", "skewed"],
)
def test_memory_is_bounded_by_bytes(tmp_path, make, options):
    table = pa.table({"x": make()})
    pq.write_table(table, tmp_path / "t", compression="zstd", write_batch_size=16, **options)
    code = """
        import re, sys, pyarrow.parquet, pyarrow.compute, pyarrow.dataset, tfnative.records
        peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
        before = peak()
        tfnative.records.from_parquet(sys.argv[1], "/dev/null")
        print((peak() - before) >> 10)
    """
    assert int(run_python(code, tmp_path / "t")) < 200


def test_partitions_keep_their_types_under_a_pattern_and_a_list(tmp_path):
    frame = pd.DataFrame({"n": [1, 2], "b": [False, True], "f": [0.5, 1.5], "s": ["1", "2"]})
    frame.to_parquet(top := tmp_path / "t" / "train", partition_cols=["b", "f", "s"])
    (top / "latest.parquet").symlink_to(next(top.rglob("*.parquet")))
    for path in top, f"{top}/*/**/*.parquet", sorted(top.glob("b=*")):
        assert through_parquet(path) == written(frame)
    frame.to_parquet(tmp_path / "t" / "test", partition_cols=["b"])
    with pytest.raises(OSError, match=r"several splits.*t/test or .*t/train: "):
        through_parquet(tmp_path / "t")


def test_where_the_rows_are_cut_does_not_matter(tmp_path):
    values = np.r_[123456789.0, np.zeros(5000), 0.5, np.zeros(5000), 123456789.0]
    pq.write_table(table := pa.table({"x": values, "l": [[x] for x in values]}), tmp_path / "a")
    assert through_parquet(tmp_path / "a") == written(table)
    pq.write_table(pa.table({"x": [1]}), tmp_path / "b")
    with pytest.raises(tfn.EncodeError, match=r"the column 'x' is double in .*a, and int64"):
        through_parquet([tmp_path / "a", tmp_path / "b"])


def test_dask_s_unnamed_index_is_no_feature(tmp_path):
    for index, expected in ([5], {}), (["a"], {"index": [b"a"]}):
        frame = pd.DataFrame({"x": [1]}, pd.Index(index, name="__null_dask_index__"))
        frame.to_parquet(tmp_path / "t", index=True)
        assert through_parquet(tmp_path / "t") == [{"x": [1], **expected}]


def test_a_small_column_does_not_keep_a_large_one():
    with records.Writer(file := io.BytesIO()) as writer:
        writer.write_batch({"label": [1, 2], "image": [bytes(1 << 20)] * 2})
    before = tfn.live_objects()
    labels = records.to_arrow(io.BytesIO(file.getvalue())).read_all()["label"]
    assert tfn.live_objects() == before and labels.to_pylist() == [1, 2]
