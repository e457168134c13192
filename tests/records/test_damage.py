import gzip
import io
import itertools
import pickle
import tracemalloc
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfnative as tfn
from support import DATA
from support.records import (
    EXAMPLES,
    Trickle,
    file_of,
    flipped,
    framed,
    header,
    unframed,
    until_error,
    with_warnings,
)
from tfnative.records import SkippedRecordsWarning, read

RECORDS = [b"first", b"", b"the third record", b"4", b"last"]
DATA_OF_ALL = framed(*RECORDS)
OFFSETS = [0, *itertools.accumulate(len(record) + 16 for record in RECORDS)]
SAMPLE = unframed(EXAMPLES.read_bytes())


@pytest.fixture(params=["path", "pipe", "gzip"])
def source(request, tmp_path):
    def make(data):
        (path := tmp_path / "file").write_bytes(data)
        return {"path": path, "pipe": Trickle(data), "gzip": io.BytesIO(gzip.compress(data))}[
            request.param
        ]

    return make


def record_at(position):
    return max(index for index, offset in enumerate(OFFSETS) if offset <= position)


def skipping(source):
    records, warnings = with_warnings(read(source, on_error="skip"))
    assert all(type(warning) is SkippedRecordsWarning for warning in warnings)
    return records, [(warning.record, warning.offset, warning.size) for warning in warnings]


def test_every_changed_byte_is_found(source):
    for position in range(len(DATA_OF_ALL)):
        data, bad = flipped(DATA_OF_ALL, position), record_at(position)
        good, error = until_error(read(source(data)))
        assert (good, error.record, error.offset) == (RECORDS[:bad], bad, OFFSETS[bad])
        part = "length" if position - OFFSETS[bad] < 12 else "data"
        assert f"record {bad} at byte {OFFSETS[bad]}" in str(error)
        assert f"the CRC of its {part} is wrong" in str(error)
        others = RECORDS[:bad] + RECORDS[bad + 1 :]
        assert skipping(source(data)) == (others, [(bad, OFFSETS[bad], len(RECORDS[bad]) + 16)])


def test_every_cut_is_found(source):
    for size in sorted(set(range(len(DATA_OF_ALL))) - set(OFFSETS)):
        data, bad = DATA_OF_ALL[:size], record_at(size)
        good, error = until_error(read(source(data)))
        assert (good, error.record, error.offset) == (RECORDS[:bad], bad, OFFSETS[bad])
        assert "cut off" in str(error)
        assert skipping(source(data)) == (good, [(bad, OFFSETS[bad], size - OFFSETS[bad])])


def test_records_appended_after_a_crash_are_found(source):
    for length in (30, 5000):
        data = framed(b"a") + header(length) + b"part" + DATA_OF_ALL
        assert skipping(source(data)) == ([b"a", *RECORDS], [(1, 17, 16)])


def test_a_record_file_inside_a_bad_record_is_not_read(source):
    data = flipped(framed(b"name" + DATA_OF_ALL), 12)
    assert skipping(source(data + framed(b"z")))[0] == [b"z"]
    assert skipping(source(data))[0] == []


def test_a_long_hole_is_one_warning(tmp_path):
    (path := tmp_path / "file").write_bytes(framed(b"a") + bytes(700_000) + framed(b"b"))
    assert skipping(path) == ([b"a", b"b"], [(1, 17, 700_000)])


def test_bytes_are_not_checked_over_and_over(monkeypatch):
    """Each of these headers claims the bytes of thousands of others."""
    checks = []
    scanner = tfn.records._chunks._Scanner
    original = scanner._pass_bad_data
    monkeypatch.setattr(scanner, "_pass_bad_data", lambda *a: (checks.append(a[1]), original(*a)))
    data = header(100_001) * 30_000
    assert skipping(io.BytesIO(data))[0] == []
    assert len(data) < sum(checks) < 6 * len(data)


@pytest.mark.parametrize(
    ("length", "text"), [(2**31 - 1, "cut off"), (2**31, "2 GiB limit"), (2**64 - 1, "2 GiB limit")]
)
def test_a_forged_length_allocates_nothing(length, text, tmp_path):
    (path := tmp_path / "file").write_bytes(header(length) + b"\xff" * (16 << 20))
    tracemalloc.start()
    try:
        for source in (path, io.BytesIO(header(length) + b"abc")):
            assert text in str(until_error(read(source))[1])
        assert skipping(path) == ([], [(0, 0, path.stat().st_size)])
        assert tracemalloc.get_traced_memory()[1] < 2 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("pack", "bits"), [(gzip.compress, 31), (zlib.compress, 15)])
def test_a_cut_compressed_stream(pack, bits):
    data = pack(EXAMPLES.read_bytes())
    for size in (5, 5000, len(data) - 1):
        whole = len(zlib.decompressobj(bits).decompress(data[:size]))
        ends = itertools.accumulate(len(record) + 16 for record in SAMPLE)
        count = sum(end <= whole for end in ends)
        good, error = until_error(read(io.BytesIO(data[:size])))
        assert (good, error.record) == (SAMPLE[:count], count)
        assert "stream is cut off" in str(error)
        assert skipping(io.BytesIO(data[:size])) == (good, [(count, error.offset, None)])


@pytest.mark.parametrize("pack", [gzip.compress, zlib.compress])
def test_a_damaged_compressed_stream_gives_the_records_before_the_fault(pack):
    data = pack(EXAMPLES.read_bytes() * 9)
    for damaged in (flipped(data, -1), data + b"garbage"):
        good, error = until_error(read(io.BytesIO(damaged)))
        assert good == SAMPLE * 9
        assert "stream is damaged" in str(error)


def test_an_error_names_its_file_and_survives_pickling():
    good, error = until_error(read([EXAMPLES, DATA / "graph.pb"]))
    copy = pickle.loads(pickle.dumps(error))
    assert (len(good), copy.source, copy.record, copy.offset) == (200, str(DATA / "graph.pb"), 0, 0)
    assert "may not be a record file" in str(copy)


def test_another_kind_of_file_is_named():
    with pytest.raises(tfn.RecordError, match="not a record file: it is a Git LFS pointer"):
        next(read(io.BytesIO(b"version https://git-lfs.github.com/spec/v1\n")))


def test_a_record_that_is_not_the_message():
    records = [SAMPLE[0], b"\x0a\x7f", SAMPLE[1]]
    good, error = until_error(read(file_of(*records), tfn.Example))
    assert (len(good), error.record, error.offset) == (1, 1, len(SAMPLE[0]) + 16)
    assert "cannot parse Example" in str(error)
    good, [warning] = with_warnings(read(file_of(*records), tfn.Example, on_error="skip"))
    assert (len(good), warning.record, warning.size) == (2, 1, 18)


def test_each_reading_warns_at_the_caller(recwarn):
    for _ in range(2):
        list(read(io.BytesIO(DATA_OF_ALL[:-1]), on_error="skip"))
    assert [warning.filename for warning in recwarn] == [__file__] * 2
    assert str(recwarn[0].message).endswith("skipped 19 bytes")


PARTS = st.one_of(
    st.binary(max_size=20).map(framed),
    st.binary(max_size=20).map(b"\xff".__add__),
    st.integers(0, 80).map(header),
    st.tuples(st.binary(max_size=20), st.integers(1, 15)).map(lambda p: framed(p[0])[: -p[1]]),
)


@settings(max_examples=300)
@given(st.lists(PARTS, max_size=10).map(b"".join), st.integers(1, 40))
def test_every_byte_is_in_a_record_or_in_a_warning(data, step):
    records, skips = skipping(Trickle(framed(b"") + data, step))
    assert (records, skips) == skipping(io.BytesIO(framed(b"") + data))
    kept = bytearray(framed(b"") + data)
    for _, offset, size in reversed(skips):
        assert size > 0
        del kept[offset : offset + size]
    assert kept == framed(*records)


LONG_PARTS = st.sampled_from(
    [
        *(framed(bytes([size % 251]) * size) for size in (0, 100, 3000, 5000, 20_000)),
        flipped(framed(bytes(9000)), 20),
        header(15_000),
        b"\xff" * 6000,
        b"\xff",
    ]
)


@settings(max_examples=100)
@given(st.lists(LONG_PARTS, max_size=12).map(b"".join), st.integers(4000, 12_000))
def test_it_does_not_matter_where_long_pieces_end(data, step):
    whole = framed(b"") + data
    assert skipping(Trickle(whole, step)) == skipping(io.BytesIO(whole))
