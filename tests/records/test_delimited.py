"""Streams in which each message follows its varint length."""

import gzip
import io
import os
import random
import shutil
import zlib
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2, proto

import tfnative as tfn
from support import DATA, needs_module, oracle, protobuf_java
from support.records import (
    EXAMPLES,
    Trickle,
    example,
    field,
    framed,
    unframed,
    until_error,
    varint,
    with_warnings,
)
from tfnative import records

RECORDS = unframed(EXAMPLES.read_bytes())
# Around each length at which the prefix grows, and past one piece of a file.
SIZES = [0, 1, 123, 124, 125, 126, 16378, 16379, 16380, 16381, 600_000, 2**21, 0]


def delimited(*messages):
    return b"".join(varint(len(data)) + data for data in messages)


def read(source, cls=None, **options):
    source = io.BytesIO(source) if isinstance(source, bytes) else source
    return records.read(source, cls, framing="delimited", **options)


def written(messages, **options):
    with records.Writer(file := io.BytesIO(), framing="delimited", **options) as writer:
        for message in messages:
            writer.write(message)
    return file.getvalue()


def test_googles_python_protobuf_agrees_both_ways():
    nodes = [oracle.pb2("NodeDef")(name="n" * size) for size in SIZES]
    theirs = io.BytesIO()
    for node in nodes:
        proto.serialize_length_prefixed(node, theirs)
    ours = list(read(theirs.getvalue(), tfn.NodeDef))
    assert [len(node.name()) for node in ours] == SIZES
    assert written(ours) == written(nodes) == theirs.getvalue()


@protobuf_java.needs_java
def test_protobuf_java_agrees_both_ways(tmp_path):
    fields = [
        descriptor_pb2.FieldDescriptorProto(name="n" * size or None, number=size or None)
        for size in SIZES
    ]
    (ours := tmp_path / "ours").write_bytes(written(fields))
    source = Path(__file__).with_name("Delimited.java")
    program = protobuf_java.compiled(source.read_bytes(), lambda to: shutil.copy(source, to))
    path = f"{protobuf_java.JAR}{os.pathsep}{program}"
    command = ["java", *protobuf_java.QUICK_START, "-cp", path, "Delimited"]
    printed = protobuf_java.run(*command, ours, theirs := tmp_path / "theirs")
    assert printed.splitlines() == [f"{size} {size}" for size in SIZES]
    assert list(read(theirs)) == [one.SerializeToString() for one in fields]
    assert theirs.read_bytes() == ours.read_bytes()


def test_a_batch_is_written_as_its_examples():
    names = [b"x" * size for size in SIZES]
    with records.Writer(file := io.BytesIO(), framing="delimited") as writer:
        writer.write_batch({"name": names})
        writer.write_batch({"name": []})
        writer.write(b"")
    assert file.getvalue() == delimited(*(example(name=[name]) for name in names), b"")


@pytest.mark.parametrize("step", [1, 7, 1000])
def test_a_pipe_may_give_a_few_bytes_at_a_time(step):
    assert list(read(Trickle(delimited(*RECORDS), step))) == RECORDS


def test_many_small_messages_keep_their_places():
    data = delimited(*[b"\x08\x01", b""] * 100_000) + b"\x82\x00\x08\x01" + b"\x01\x08"
    given, error = until_error(read(data, tfn.VersionDef))
    assert [one.producer() for one in given] == [1, 0] * 100_000 + [1]
    assert (error.record, error.offset) == (200_001, 400_004)


@pytest.mark.parametrize(
    "first",
    [
        b"\x09" + bytes(8) + field(3, bytes(77)),  # 58 09, as zlib starts
        b"\x0d" + bytes(4) + field(3, bytes(65)),  # 48 0d, likewise
        b"\x8b\x08" + field(1, bytes(25)) + b"\x8c\x08",  # 1f 8b 08, as gzip starts
        b"\x41R1\x15" + bytes(5) + field(3, bytes(69)),  # as Parquet starts
    ],
)
@pytest.mark.parametrize("count", [1, 1000])
def test_a_stream_may_start_like_another_format(first, count, tmp_path):
    data = delimited(*[first] * count)
    assert data[:2] in (b"X\t", b"H\r", b"\x1f\x8b", b"PA")
    (tmp_path / "stream").write_bytes(data)
    assert list(read(tmp_path / "stream")) == [first] * count


def test_empty_messages_may_start_like_a_checkpoint():
    messages = [b"", b"", field(1, field(1, b"abc")), field(1, b"")]
    assert list(read(delimited(*messages))) == messages


@pytest.mark.parametrize(
    ("suffix", "inflate"), [(".GZ", gzip.decompress), (".zz", zlib.decompress)]
)
def test_the_name_says_the_compression(suffix, inflate, tmp_path):
    with records.Writer(path := tmp_path / f"a{suffix}", framing="delimited") as writer:
        writer.write(RECORDS[0])
        writer.flush()
        assert list(read(path)) == RECORDS[:1]
        for record in RECORDS[1:]:
            writer.write(record)
    assert inflate(path.read_bytes()) == delimited(*RECORDS)
    assert list(read(path)) == RECORDS
    path.write_bytes(path.read_bytes()[:-3])
    given, error = until_error(read(path))
    assert given == RECORDS
    assert "stream is cut off" in str(error)


def test_an_open_gzip_file_is_not_inflated_again(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(delimited(*RECORDS)))
    with gzip.open(tmp_path / "a.gz") as file:
        assert list(read(file)) == RECORDS


@pytest.mark.parametrize("on_error", ["raise", "skip"])
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (EXAMPLES.read_bytes(), "a TFRecord file; leave out framing"),
        (framed(b""), "a TFRecord file"),
        (gzip.compress(EXAMPLES.read_bytes()), "a TFRecord file"),
        (gzip.compress(delimited(*RECORDS)), "compressed with gzip, which only its name"),
        (zlib.compress(delimited(*RECORDS)), "compressed with zlib"),
        (zlib.compress(delimited(*RECORDS[:3])), "compressed with zlib"),
        (b"<!DOCTYPE html>" + b"<p>Sign in</p>" * 50, "an HTML page"),
    ],
    ids=range(7),
)
def test_another_format_is_named_before_any_record(data, cause, on_error):
    for source in io.BytesIO(data), Trickle(data, 16):
        with pytest.raises(tfn.RecordError, match=f"not a delimited stream: it is {cause}"):
            next(read(source, on_error=on_error))


def test_one_message_is_named():
    with pytest.raises(tfn.RecordError, match="it is a binary GraphDef"):
        list(read(DATA / "graph.pb"))


@pytest.mark.parametrize("on_error", ["raise", "skip"])
@pytest.mark.parametrize(
    "messages", [RECORDS, [b"\x08\x01"], [b"\x09" + bytes(8) + field(3, bytes(77))]], ids=len
)
def test_a_reader_of_tfrecord_names_a_delimited_stream(messages, on_error, tmp_path):
    (path := tmp_path / "a").write_bytes(delimited(*messages))
    (packed := tmp_path / "a.gz").write_bytes(gzip.compress(path.read_bytes()))
    for source in path, packed, io.BytesIO(path.read_bytes()):
        with pytest.raises(tfn.RecordError, match='with framing="delimited"'):
            next(records.read(source, on_error=on_error))


def test_a_dataset_names_a_delimited_stream(tmp_path):
    (path := tmp_path / "a").write_bytes(delimited(*RECORDS))
    with pytest.raises(tfn.RecordError, match='with framing="delimited"'):
        records.Dataset(path, bytes)


@pytest.mark.parametrize("on_error", ["raise", "skip"])
def test_the_wrong_type_is_named(on_error):
    with pytest.raises(tfn.RecordError, match="does not hold the type asked for, Event"):
        next(read(delimited(*RECORDS), tfn.Event, on_error=on_error))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (b"\x80", "cut off inside a length"),
        (b"\x05abc", "cut off inside this record of 6 bytes"),
        (b"\xff\xff\xff\xff\x07" + bytes(9), "cut off inside this record of 2147483652 bytes"),
        (b"\x80\x80\x80\x80\x08", "past the 2 GiB limit"),
        (b"\x80" * 9 + b"\x02", "past the 2 GiB limit"),
        (b"\x80" * 10 + b"\x00", "does not end"),
        (b"\x02\x0a\x05" + delimited(*RECORDS), "cannot parse"),
    ],
    ids=range(7),
)
def test_damage_ends_its_file(damage, cause, tmp_path):
    sound = delimited(*RECORDS[:3])
    (tmp_path / "0.bin").write_bytes(sound + damage)
    (tmp_path / "1.bin").write_bytes(sound)
    given, error = until_error(read(tmp_path / "*", tfn.Example))
    assert (len(given), error.record, error.offset) == (3, 3, len(sound))
    assert cause in str(error)
    given, (warning,) = with_warnings(read(tmp_path / "*", tfn.Example, on_error="skip"))
    assert given == [tfn.parse(record, tfn.Example) for record in RECORDS[:3] * 2]
    assert (warning.record, warning.offset, warning.size) == (3, len(sound), None)


def test_a_folder_is_refused_and_a_pattern_gives_all_that_it_fits(tmp_path):
    for name, record in zip("bac", RECORDS, strict=False):
        (tmp_path / name).write_bytes(delimited(record))
    with pytest.raises(IsADirectoryError, match="give a pattern"):
        read(tmp_path)
    expected = [RECORDS[1], RECORDS[0], RECORDS[2]]
    assert list(read([tmp_path / "*", io.BytesIO(b"\0")])) == [*expected, b""]


@needs_module("fsspec")
def test_a_url(tmp_path):
    with records.Writer(url := f"memory://{tmp_path.name}/a.gz", framing="delimited") as writer:
        writer.write(RECORDS[0])
    assert list(read(url)) == list(read(url.replace("a.gz", "*"))) == RECORDS[:1]


def test_wrong_arguments_touch_no_file(tmp_path):
    with pytest.raises(ValueError, match='"tfrecord" or "delimited"'):
        records.Writer(tmp_path / "a", framing="varint")
    with pytest.raises(ValueError, match='"tfrecord" or "delimited"'):
        records.read(EXAMPLES, framing=None)
    with pytest.raises(TypeError, match="BytesIO"):
        records.read(b"\0", framing="delimited")
    with pytest.raises(TypeError, match="binary mode"):
        next(read(io.StringIO("text")))
    assert list(tmp_path.iterdir()) == []


def plainly_split(data):
    """The messages, and where the first fault is."""
    messages, start = [], 0
    while start < len(data):
        prefix = data[start : start + 10]
        if (size := next((n + 1 for n, byte in enumerate(prefix) if byte < 128), None)) is None:
            return messages, start
        length = sum((byte & 127) << 7 * n for n, byte in enumerate(prefix[:size]))
        if start + size + length > len(data):
            return messages, start
        messages.append(data[start + size : start + size + length])
        start += size + length
    return messages, None


def test_random_bytes_are_split_as_the_format_says():
    chance = random.Random(0)
    for _ in range(3000):
        data = bytes(chance.choices(b"\0\1\2\3\x08\x7f\x80\x80\x81\xff", k=chance.randrange(200)))
        data = b"\x02\x08\x01" + data  # so that it is not refused as another format
        given, error = until_error(read(Trickle(data, chance.randrange(1, 99))))
        assert (given, error and error.offset) == plainly_split(data), data
