"""An integer arrives exactly or raises, and a masked value never becomes data, in every call."""

import io
import itertools
import sys
from collections import deque
from decimal import Decimal

import ml_dtypes
import numpy as np
import pytest

import tfnative as tfn
from support import lies_within, needs_module
from tfnative import checkpoints, records, serving

BIG = 2**53 + 1


def in_a_tensor(values, folder=None, **options):
    tfn.set_numpy(tensor := tfn.TensorProto(), values, **options)
    return tfn.as_numpy(tensor)


def in_a_request(values, folder):
    return tfn.as_numpy(serving.predict_request("m", {"x": values}, alias=True).inputs()["x"])


def in_a_checkpoint(values, folder):
    checkpoints.save(folder / "m", {"x": values})
    return checkpoints.load(folder / "m")["x"]


def in_records(values, folder=None):
    with records.Writer(file := io.BytesIO()) as writer:
        writer.write_batch({"x": values})
    return next(records.batches(io.BytesIO(file.getvalue()), batch_size=99))["x"]


TENSORS = [in_a_tensor, in_a_request, in_a_checkpoint]


@pytest.mark.parametrize("store", TENSORS)
def test_lists(store, tmp_path):
    for values in [2**63 + 1, 7], [[2**64 - 1], [0]], [1, 0.5], (BIG, True):
        assert store(values, tmp_path).tolist() == list(values)
    mixed = [np.array([BIG], np.uint64), np.array([-1])]
    assert store(mixed, tmp_path).tolist() == [[BIG], [-1]]
    assert store([np.array(2**63 + 1), np.array(7)], tmp_path).tolist() == [2**63 + 1, 7]
    for values in [2**63, -1], [BIG, 0.5], [[np.int64(BIG)], [1j]], [np.array([BIG]), np.ones(1)]:
        with pytest.raises(tfn.TensorError, match="would change the value"):
            store(values, tmp_path)


@pytest.mark.filterwarnings("ignore:.*masked element")
@pytest.mark.parametrize("store", [*TENSORS, in_records])
def test_masked_values(store, tmp_path):
    row = np.ma.masked_equal([1, -999], -999)
    for values in row[None], [row, row], [[1.0, np.ma.masked]], [[row]]:
        with pytest.raises(ValueError, match="mask"):
            store(values, tmp_path)
    assert store(np.ma.array([BIG, 2]), tmp_path).tolist() == [BIG, 2]


def test_a_wholly_masked_row_is_missing_and_a_field_takes_no_masked_value():
    assert in_records([np.ma.masked_all(2, int), np.ma.array([BIG])]).tolist() == [[], [BIG]]
    assert in_records([1, np.ma.masked]).tolist() == [[1], []]
    with pytest.raises(tfn.TensorError, match="masked"):
        tfn.Int64List(value=np.ma.masked_equal([1, 2], 2))
    with pytest.raises(TypeError):
        tfn.Event(wall_time=np.ma.masked)


@needs_module("pandas")
@needs_module("polars")
@needs_module("pyarrow")
@pytest.mark.parametrize("store", TENSORS)
def test_nullable_arrays_and_frames(store, tmp_path):
    import pandas as pd
    import polars as pl
    import pyarrow as pa

    makers = [
        lambda values: pd.Series(values, dtype="Int64"),
        lambda values: pd.array(values, "Int64"),
        pl.Series,
        pa.array,
        lambda values: pa.array(values).dictionary_encode(),
        lambda values: pl.Series([values], dtype=pl.Array(pl.Int64, 2)),
        lambda values: pl.DataFrame({"a": values}),
    ]
    for make in makers:
        assert store(make([BIG, 1]), tmp_path).ravel().tolist() == [BIG, 1]
        with pytest.raises(tfn.TensorError, match="missing value"):
            store(make([BIG, None]), tmp_path)
    for frame in pd.DataFrame, pl.DataFrame, pa.table:
        assert store(frame({"a": [3], "b": [0.5]}), tmp_path).tolist() == [[3, 0.5]]
        with pytest.raises(tfn.TensorError, match=str(BIG)):
            store(frame({"a": [BIG], "b": [0.5]}), tmp_path)
        for ids in 123456789, 123456789.0:
            with pytest.raises(tfn.TensorError, match="123456789"):
                in_a_tensor(frame({"a": [ids], "b": [0.5]}), dtype=np.float32)
    assert np.isnan(store(pd.Series([np.nan]), tmp_path)).all()


@pytest.mark.parametrize("store", [in_records, lambda v: in_a_tensor(v, dtype=np.float32)])
def test_float64_is_rounded_unless_it_is_whole(store):
    for values in [123456789.0, np.nan], np.array([0.0] * 99 + [2**24 + 1]), [2**24 + 1, 0.5]:
        with pytest.raises(ValueError, match="would change the value"):
            store(values)
    for values in [123456789.0, 0.1], [2.0**24, -np.inf], [1e30]:
        assert store(values).tolist() == np.float32(values).tolist()
    with pytest.raises((OverflowError, tfn.TensorError), match="does not fit"):
        store([1e300, 0.5])


def test_other_ways_for_an_integer_to_become_a_float32():
    number = 123456789
    for values in [Decimal(number)], np.array([float(number)], object), deque([number, 0.5]):
        with pytest.raises(tfn.TensorError, match=str(number)):
            in_a_tensor(values, dtype=np.float32)
    with pytest.raises(tfn.EncodeError, match=str(number)):
        in_records(deque([number, 0.5]))
    for dtype, default in ("float32", number), ("int64", np.ma.masked_equal([1, 2], 2)):
        with pytest.raises(TypeError, match="the default"):
            records.Dense(dtype, 2, default)


EDGES = [0, 1, -1, 255, 2**24 + 1, 2**31, BIG, 2**63 - 1, -(2**63), 2**63, 2**64 - 1, 0.5, 2.0**64]
DTYPES = [bool, "i1", "u1", "i4", "i8", "u8", "f2", "f4", "f8", "c8", "c16", ml_dtypes.bfloat16]


def test_each_cast_agrees_with_python_s_exact_numbers(monkeypatch):
    """It also holds where `long double` is no wider than `double`."""
    monkeypatch.setattr(np, "longdouble", np.float64)
    for value, source, target in itertools.product(EDGES, ["i8", "u8", "f8"], DTYPES):
        if source != "f8" and not (
            type(value) is int and np.iinfo(source).min <= value <= np.iinfo(source).max
        ):
            continue
        given = np.array([value], source)
        with np.errstate(all="ignore"):
            is_kept = given.astype(target).item() == given.item()
        try:
            found = in_a_tensor(given, dtype=target).item()
        except tfn.TensorError:
            assert not is_kept, (value, source, target)
        else:
            assert found == given.item(), (value, source, target)


def reply():
    sizes = 1024, 60_000, 64 << 10, 8 << 20
    return tfn.serialize(tfn.RunCallableResponse(fetch=[np.ones(size, np.uint8) for size in sizes]))


def test_a_small_tensor_does_not_keep_a_huge_input(tmp_path):
    data, cls = reply(), tfn.RunCallableResponse
    (merged := cls()).MergeFromString(data)
    (streamed := cls()).ParseFromZeroCopyStream(tfn.ArrayInputStream(data))
    with tfn.testing.assert_no_copy():
        parsed = tfn.parse(data, cls)
    for message in parsed, merged, streamed, cls.FromString(data):
        arrays = list(map(tfn.as_numpy, message.fetch()))
        assert [lies_within(array, data) for array in arrays] == [False, False, True, True]
        assert arrays[0].ctypes.data % 64 == 0 and arrays[0].sum() == 1024
    aliased = tfn.parse(data, cls, alias=True)
    assert all(lies_within(tfn.as_numpy(tensor), data) for tensor in aliased.fetch())
    before = sys.getrefcount(data)
    kept = tfn.as_numpy(tfn.parse(data, cls).fetch(0))
    tfn.live_objects()  # a finished buffer is let go at the next call
    assert sys.getrefcount(data) == before and kept.size == 1024


def test_getsizeof_counts_the_payloads():
    for cls in tfn.RunCallableResponse, tfn.java.RunCallableResponse:
        assert 8 << 20 < sys.getsizeof(message := tfn.parse(reply(), cls)) < 9 << 20
    assert sys.getsizeof(message.toBuilder()) > 8 << 20
    with tfn.parse(reply(), tfn.RunCallableResponse) as closed:
        pass
    assert sys.getsizeof(closed) < 999
