import gzip
import io
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tfnative as tfn
from support import oracle
from support.records import EXAMPLES, framed, unframed
from tfnative.records import Writer, read


@pytest.mark.parametrize(
    ("name", "options", "unpack"),
    [
        ("file", {}, bytes),
        ("file.gz", {}, gzip.decompress),
        ("file.zz", {}, zlib.decompress),
        ("file.gz", {"compression": None}, bytes),
        ("file", {"compression": "gzip"}, gzip.decompress),
    ],
)
def test_it_writes_tensorflows_bytes(name, options, unpack, tmp_path):
    with Writer(tmp_path / name, **options) as writer:
        for record in unframed(EXAMPLES.read_bytes()):
            writer.write(record)
    assert unpack((tmp_path / name).read_bytes()) == EXAMPLES.read_bytes()


def test_kinds_of_record():
    with Writer(file := io.BytesIO()) as writer:
        writer.write(tfn.Event(step=1))
        writer.write(oracle.pb2("Event")(step=2))
        writer.write(np.arange(4, dtype=np.uint8)[::2])
        with pytest.raises(TypeError, match="not str"):
            writer.write("text")
        with pytest.raises(tfn.EncodeError, match="2 GiB"):
            writer.write(np.broadcast_to(np.uint8(0), 2**31))
    assert file.getvalue() == framed(b"\x10\x01", b"\x10\x02", b"\0\2")
    writer.close()
    with pytest.raises(ValueError, match="closed"):
        writer.write(b"")


@pytest.mark.parametrize("name", ["file", "file.gz"])
def test_flushing_and_dropping_lose_nothing(name, tmp_path):
    writer = Writer(tmp_path / name)
    writer.write(b"a")
    writer.flush()
    assert list(read(tmp_path / name)) == [b"a"]
    writer.write(b"b")
    del writer
    assert list(read(tmp_path / name)) == [b"a", b"b"]


def test_short_writes_are_finished():
    class Slow(io.BytesIO):
        def write(self, data):
            return super().write(data[:3])

    with Writer(file := Slow()) as writer:
        writer.write(b"record")
    assert file.getvalue() == framed(b"record")


@pytest.mark.linux
def test_a_full_disk_is_reported():
    with pytest.raises(OSError, match="No space"), Writer("/dev/full") as writer:
        writer.write(b"record")


def test_a_bad_argument_leaves_the_old_file(tmp_path):
    (tmp_path / "file").write_bytes(b"old")
    with pytest.raises(ValueError, match="zstd"):
        Writer(tmp_path / "file", compression="zstd")
    assert (tmp_path / "file").read_bytes() == b"old"


def test_threads_share_a_writer(tmp_path):
    records = [bytes([number]) * 9000 for number in range(200)]
    with Writer(tmp_path / "file.gz") as writer, ThreadPoolExecutor(4) as pool:
        list(pool.map(writer.write, records))
    assert sorted(read(tmp_path / "file.gz")) == records


@pytest.mark.parametrize(
    ("name", "unpack"), [("GZIP", gzip.decompress), ("ZLIB", zlib.decompress), ("", bytes)]
)
def test_tensorflow_s_names_for_compression(name, unpack, tmp_path):
    with Writer(tmp_path / "file.zz", compression=name) as writer:
        writer.write(b"record")
    assert unpack((tmp_path / "file.zz").read_bytes()) == framed(b"record")


@pytest.mark.parametrize(
    ("flushed", "expected"),
    [
        # What TensorFlow 2.22's TFRecordWriter had written after flush().
        ("1f8b0800000000000003626680800d333df9129392f3c23f2a0204", [b"abc"]),
        (
            "789c626680800d333df9129392f3c23f2a0204100b54c8c935880528949221f06c1b40",
            [b"abc", b"abcd"],
        ),
    ],
)
def test_a_file_that_tensorflow_flushed_reads_whole(flushed, expected):
    assert list(read(io.BytesIO(bytes.fromhex(flushed)))) == expected
