"""Examples go straight into a batch's arrays, whatever their keys' order and their count."""

import gc
import importlib.util
import io
import itertools
import random
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfnative as tfn
from support import in_a_fork, needs_module, oracle, run_python
from support.records import (
    EXAMPLES,
    Trickle,
    example,
    field,
    file_of,
    framed,
    rows_of,
    sequence_example,
    until_error,
    varint,
    with_warnings,
)
from tfnative.records import (
    Dense,
    FeatureList,
    Ragged,
    Writer,
    batches,
    infer_features,
    parse_examples,
    to_arrow,
)

FEATURES = {
    "n": Dense("int64", default=-1),
    "pair": Dense("float32", 2, [0.5, 1.5]),
    "two/words/and/a/long/name": Dense("bytes", 2, [b"", b"none"]),
    "ids": Ragged("int64"),
    "words": Ragged("bytes"),
    "steps": FeatureList(Ragged("bytes")),
}
INTEGERS, WORDS = st.integers(-(2**63), 2**63 - 1), st.binary(max_size=20)
VALUES = {
    "n": st.lists(INTEGERS, min_size=1, max_size=1),
    "pair": st.lists(st.floats(width=32, allow_nan=False), min_size=2, max_size=2),
    "two/words/and/a/long/name": st.lists(WORDS, min_size=2, max_size=2),
    "ids": st.lists(INTEGERS, min_size=1, max_size=20) | st.just(int),
    "words": st.lists(WORDS, min_size=1, max_size=3) | st.just(bytes),
    "unread": st.lists(INTEGERS, min_size=1, max_size=2),
}
BROKEN_ENTRY = field(1, field(1, b"ids"), field(2, field(3, field(1, b"\x01\x80"))))


def entry(name, values):
    return oracle.pb2("Example").FromString(example(**{name: values})).features.SerializeToString()


@st.composite
def any_record(draw):
    """Its keys are in any order, and may be missing or repeated. It may end in a malformed one."""
    names = draw(st.lists(st.sampled_from(list(VALUES)), max_size=7))
    entries = [entry(name, draw(VALUES[name])) for name in names]
    if draw(st.integers(0, 4)) == 0:
        return field(1, *entries, BROKEN_ENTRY)
    steps = draw(st.none() | st.none() | st.lists(VALUES["words"] | st.none(), max_size=3))
    return field(1, *entries) + (b"" if steps is None else sequence_example(steps=steps))


def values_of(feature):
    kind = feature.WhichOneof("kind")
    return kind and list(getattr(feature, kind).value)


def as_protobuf_reads(record):
    """A missing list is None."""
    message = oracle.pb2("SequenceExample").FromString(record)
    row = {name: values_of(message.context.feature[name]) for name in FEATURES if name != "steps"}
    lists = message.feature_lists.feature_list
    row["steps"] = list(map(values_of, lists["steps"].feature)) if "steps" in lists else None
    for name, form in FEATURES.items():
        if isinstance(form, Dense):
            row[name] = np.array(row[name] or form.default, form.dtype).reshape(form.shape).tolist()
    return row


@settings(max_examples=100)
@given(st.lists(any_record(), min_size=1, max_size=12), st.integers(1, 9), st.integers(20, 2000))
def test_rows_stay_whole_around_skipped_records(records, batch_size, step):
    rows = [as_protobuf_reads(record) for record in records if not record.endswith(BROKEN_ENTRY)]
    source = Trickle(framed(*records), step)
    found, skips = with_warnings(batches(source, FEATURES, batch_size=batch_size, on_error="skip"))
    assert len(skips) == len(records) - len(rows)
    assert {len(batch["n"]) for batch in found[:-1]} <= {batch_size}
    if importlib.util.find_spec("pyarrow"):
        parts, _ = with_warnings(to_arrow(file_of(*records), FEATURES, on_error="skip"))
        for part in parts:
            part.validate(full=True)
        assert [row for part in parts for row in part.to_pylist()] == rows
    for row in rows:
        row.update(ids=row["ids"] or [], words=row["words"] or [])
        row["steps"] = [words or [] for words in row["steps"] or []]
    assert rows_of(found) == {name: [row[name] for row in rows] for name in FEATURES if rows}


def test_names_that_differ_in_one_byte_or_in_length_are_told_apart():
    names = ["a" * size for size in range(140)]
    names += [name[:at] + "b" + name[at + 1 :] for name in names[:50] for at in range(len(name))]
    entries = [entry(name, [number]) for number, name in enumerate(names)]
    source = random.Random(0)
    records = [field(1, *source.sample(entries, len(entries))) for _ in range(3)]
    expected = {name: [number] * 3 for number, name in enumerate(names)}
    assert rows_of([parse_examples(records)]) == expected
    picked = names[::7]
    found = parse_examples(records, dict.fromkeys(picked, Dense(int)))
    assert rows_of([found]) == {name: expected[name] for name in picked}


def test_values_of_each_size_around_a_longer_header():
    sizes = [*range(140), *range(16_370, 16_390)]
    columns = {
        "bytes": [[bytes(range(256))[:size] + bytes(max(0, size - 256))] for size in sizes],
        "floats": [[float(index) for index in range(size // 4 + 1)] for size in sizes],
        "integers": [[index % 100 for index in range(size + 1)] for size in sizes],
    }
    rows = zip(*columns.values(), strict=True)
    records = [example(**dict(zip(columns, row, strict=True))) for row in rows]
    features = {"bytes": Ragged(bytes), "floats": Ragged(float), "integers": Ragged(int)}
    assert rows_of([parse_examples(records, features)]) == columns
    if importlib.util.find_spec("pyarrow"):
        assert to_arrow(file_of(*records), features).read_all().to_pydict() == columns


def test_a_misfit_leaves_none_of_its_values_in_the_short_batch():
    features = {"a": Ragged(bytes), "b": Dense(float), "z": Dense(int)}
    good, bad = example(a=[b"good"], b=[1.0], z=[1]), example(a=[b"bad"], b=[2.0], z=[2, 2])
    [batch], error = until_error(batches(file_of(good, bad), features, batch_size=9))
    assert (batch["a"].values.tolist(), batch["b"].tolist(), error.record) == ([b"good"], [1], 1)


@needs_module("pyarrow")
def test_arrow_gives_the_records_before_an_error():
    data = framed(*(example(x=[number]) for number in range(3)))
    [part], error = until_error(to_arrow(io.BytesIO(data[:-1])))
    assert (part.to_pydict(), error.record) == ({"x": [0, 1]}, 2)


@needs_module("pyarrow")
def test_empty_records_with_a_large_default_make_small_arrow_batches():
    features = {"x": Dense("float32", 100_000, 0)}
    assert to_arrow(file_of(*[b""] * 4000), features).read_next_batch().nbytes < 8 << 20


def test_each_array_has_memory_of_its_own():
    arrays = []
    for batch in batches(EXAMPLES, batch_size=50):
        arrays += [batch["blob"], batch["embedding"], batch["label"]]
        arrays += [batch["tokens"].values, batch["tokens"].row_splits]
    for number, array in enumerate(arrays):
        array[...] = number
    assert all((array == number).all() for number, array in enumerate(arrays))
    owners = [array if array.base is None else array.base for array in arrays]
    assert [memoryview(owner).nbytes for owner in owners] == [array.nbytes for array in arrays]


def traced(call):
    """The bytes that Python still holds after the call, and the most that it held."""
    call()
    tracemalloc.start()
    try:
        call()
        gc.collect()
        return tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()


def test_a_batch_does_not_hold_the_records_that_it_came_from(tmp_path):
    with Writer(path := tmp_path / "file") as writer:
        writer.write_batch({"image": [bytes(100_000)] * 200, "name": [b"a name"] * 200})
    _, peak = traced(lambda: list(batches(path, {"name": Dense(bytes)}, batch_size=200)))
    assert peak < 2 << 20


def test_the_strings_of_an_unfinished_batch_are_freed():
    data = framed(example(x=[bytes(1000)])) * 1000

    class Failing(io.BytesIO):
        def read(self, size):
            if size and self.tell() == len(data):
                raise ConnectionResetError
            return super().read(size)

    def read():
        with pytest.raises(ConnectionResetError):
            next(batches(Failing(data), {"x": Dense(bytes)}, batch_size=2000))

    held, peak = traced(read)
    assert held < 100_000 < 1_000_000 < peak


def test_a_forked_child_reads_on_by_itself():
    data = EXAMPLES.read_bytes()
    expected = rows_of(batches(io.BytesIO(data), batch_size=200))["blob"][7:]
    reader = batches(io.BytesIO(data), batch_size=7)
    next(reader)
    assert in_a_fork(lambda: str(rows_of(reader)["blob"] == expected)) == "True"
    assert rows_of(reader)["blob"] == expected


@pytest.mark.linux
@pytest.mark.no_asan("it hangs when its own memory is refused")
@pytest.mark.parametrize(
    "form", ['Dense("int64", 2**20, 1)', 'Dense("bytes", 8, bytes(2**20))'], ids=["array", "bytes"]
)
def test_a_batch_past_memory_is_a_memory_error(form):
    code = f"""
        import mmap, resource
        from tfnative.records import Dense, parse_examples

        features = {{"x": {form}}}
        held = int(open("/proc/self/statm").read().split()[0]) * mmap.PAGESIZE
        resource.setrlimit(resource.RLIMIT_AS, (held + (64 << 20),) * 2)
        for count in (100, 2):
            try:
                print(len(parse_examples([b""] * count, features)["x"]))
            except MemoryError:
                print("refused")
    """
    assert run_python(code).split() == ["refused", "2"]


def calls_in(job):
    counter = itertools.count()
    sys.setprofile(lambda *_: next(counter))
    try:
        job()
    finally:
        sys.setprofile(None)
    return next(counter)


@pytest.mark.parametrize(
    "job",
    [
        infer_features,
        lambda file: list(batches(file, batch_size=1000)),
        pytest.param(lambda file: list(to_arrow(file)), marks=needs_module("pyarrow")),
    ],
    ids=["infer_features", "batches", "to_arrow"],
)
def test_more_wide_records_take_no_python_for_each_feature(job):
    width = 3000
    entries = (
        field(1, field(1, b"f%d" % index), field(2, field(3, field(1, varint(index)))))
        for index in range(width)
    )
    record = framed(field(1, *entries))
    job(io.BytesIO(record))
    few, many = (calls_in(lambda n=count: job(io.BytesIO(record * n))) for count in (1, 50))
    assert many - few < 2 * width


def test_a_conflict_is_found_across_pieces():
    data = framed(example(x=[1], pad=[bytes(1000)])) * 600 + framed(example(x=[b"a"]))
    with pytest.raises(tfn.RecordError, match=r"record 600 .* 'x' is bytes here and int64 before"):
        infer_features(io.BytesIO(data))
