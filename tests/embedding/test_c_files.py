"""Text, JSON and record files from C and C++."""

import codecs
import ctypes
import gzip
import io
import json
import os
import random
import resource
import signal
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from google.protobuf import json_format, text_format

import tfnative as tfn
from support import DATA, in_a_fork, needs_tensorflow, oracle
from support.cpp import STRICT, compile_cpp, library, needs_compiler, run_program
from support.records import example, framed
from tfnative import records

RECORDS = [b"", b"a", bytes(70_000), b"b" * 65_520, os.urandom(300_000), b"last"]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    source = Path(__file__).parent / "typed" / "files.cc"
    return compile_cpp(source, tmp_path_factory.mktemp("files") / "files", *STRICT)


def last_error():
    return library.tfn_error_message().decode()


def drain(reader):
    """The records, and then the error or None. All views are held to the end."""
    views = list(iter(lambda: max(library.tfn_records_read(reader), 0), 0))
    error = last_error() if library.tfn_records_read(reader) < 0 else None
    found, span = [], (ctypes.c_size_t * 3)()
    for view in views:
        library.tfn_view_span(view, span)
        found.append(ctypes.string_at(span[0], span[1]))
        library.tfn_release(view)
    return found, error


def read(path):
    if (reader := library.tfn_records_open(bytes(path))) < 0:
        return [], last_error()
    try:
        return drain(reader)
    finally:
        library.tfn_release(reader)


def write(writer, record):
    return library.tfn_records_write(writer, record, len(record))


@needs_compiler
@pytest.mark.parametrize(("start", "ending"), [(b"", "\n"), (codecs.BOM_UTF8, "\r\n"), (b"", "\r")])
def test_text_and_json_agree_with_upb(program, tmp_path, start, ending):
    graph = oracle.pb2("GraphDef").FromString((DATA / "cond_graph.pb").read_bytes())
    given, made = tmp_path / "given", tmp_path / "made"
    text = "# a comment\n" + text_format.MessageToString(graph)
    given.write_bytes(start + text.replace("\n", ending).encode())
    assert run_program(program, "text", given, made).returncode == 0
    assert json.loads(made.read_text()) == json_format.MessageToDict(graph)
    given.write_bytes(start + json_format.MessageToJson(graph).replace("\n", ending).encode())
    assert run_program(program, "json", given, made).returncode == 0
    assert text_format.Parse(made.read_text(), type(graph)()) == graph


@needs_compiler
@pytest.mark.parametrize(
    ("text", "words"),
    [
        (b"node {\n nam: 1 }", "line 2, column 5"),
        ("node {}".encode("utf-16"), "save the text as UTF-8"),
    ],
)
def test_bad_text_names_its_cause(program, tmp_path, text, words):
    (tmp_path / "given").write_bytes(text)
    assert (
        words
        in run_program(program, "text", tmp_path / "given", tmp_path / "made", text=True).stderr
    )


@needs_compiler
@needs_tensorflow
def test_tensorflow_s_file_is_copied_through_a_pipe_and_read_back(program, tmp_path):
    import tensorflow as tf

    data = gzip.decompress((DATA / "examples.tfrecord.gz").read_bytes())
    assert (
        run_program(program, "records", "/dev/stdin", tmp_path / "copy", input=data).returncode == 0
    )
    ours = tf.data.TFRecordDataset(str(tmp_path / "copy")).as_numpy_iterator()
    theirs = tf.data.TFRecordDataset(str(DATA / "examples.tfrecord.gz"), "GZIP").as_numpy_iterator()
    parse = tf.train.Example.FromString
    assert [*map(parse, ours)] == [*map(parse, theirs)] != []


def test_records_of_every_size_go_out_and_come_back(tmp_path):
    path = tmp_path / "données"
    path.write_bytes(b"an older file" * 100_000)
    writer = library.tfn_records_create(bytes(path))
    assert [write(writer, record) for record in RECORDS] == [0] * len(RECORDS)
    assert path.read_bytes() == framed(*RECORDS)  # before it is closed
    assert library.tfn_records_read(writer) < 0 and "not name a record reader" in last_error()
    library.tfn_release(writer)
    assert read(path) == (RECORDS, None)


@pytest.mark.parametrize(
    ("data", "sound", "words"),
    [
        (framed(b"a", b"bc")[:-1], 1, "record 1 at byte 17 is cut off"),
        (framed(b"a", b"bc").replace(b"bc", b"bd"), 1, "data that fails its CRC"),
        (framed(b"a") + bytes(20), 1, "length that fails its CRC"),
        (gzip.compress(framed(b"a")), 0, "compressed with gzip"),
        (zlib.compress(framed(b"a")), 0, "compressed with zlib"),
        (b"version https://git-lfs.github.com", 0, "not a record file"),
    ],
    ids=range(6),
)
def test_damage_is_named_after_the_sound_records(tmp_path, data, sound, words):
    (path := tmp_path / "bad\x1b[2J").write_bytes(data)
    found, error = read(path)
    assert len(found) == sound and words in error and r"bad\x1b[2J" in error


def test_a_path_that_cannot_be_used(tmp_path):
    assert "No such file" in read(tmp_path / "missing")[1]
    assert "Is a directory" in read(tmp_path)[1]
    assert library.tfn_records_create(bytes(tmp_path / "a.GZ")) < 0 and ".gz" in last_error()
    assert list(tmp_path.iterdir()) == []


def test_changed_files_give_what_python_s_reader_gives(tmp_path):
    chance, path = random.Random(0), tmp_path / "changed"
    whole = framed(*(example(a=[n] * (n + 1)) for n in range(12)))
    for _ in range(1500):
        data, at = bytearray(whole), chance.randrange(16, len(whole))
        data[at : at + chance.choice([0, 1, 30, len(data)])] = chance.randbytes(chance.randrange(3))
        path.write_bytes(data)
        expected, is_damaged = [], False
        try:
            expected.extend(map(bytes, records.read(io.BytesIO(data))))
        except tfn.RecordError:
            is_damaged = True
        found, error = read(path)
        assert (found, error is not None) == (expected, is_damaged)


def test_a_growing_file_can_be_tried_again(tmp_path):
    data, path = framed(*RECORDS), tmp_path / "growing"
    path.write_bytes(data[:100_000])
    reader = library.tfn_records_open(bytes(path))
    first, error = drain(reader)
    with path.open("ab") as file:
        file.write(data[100_000:])
    assert "cut off" in error and drain(reader) == (RECORDS[len(first) :], None)
    library.tfn_release(reader)


def test_a_full_disk_leaves_whole_records_and_a_usable_writer(tmp_path):
    def fill():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        writer = library.tfn_records_create(bytes(tmp_path / "full"))
        return [write(writer, record) for record in (b"a", bytes(2000), b"b")], last_error()

    outcome = in_a_fork(fill)
    assert "[0, -18, 0]" in outcome and "File too large" in outcome
    assert read(tmp_path / "full") == ([b"a", b"b"], None)


def test_threads_take_turns_and_a_forked_child_is_refused(tmp_path):
    writer = library.tfn_records_create(bytes(tmp_path / "shared"))
    written = [b"%d" % number * 50 for number in range(2000)]
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda record: write(writer, record), written)) == {0}
    assert "open it again" in in_a_fork(lambda: (write(writer, b"x"), last_error()))
    library.tfn_release(writer)
    reader = library.tfn_records_open(bytes(tmp_path / "shared"))
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(drain, [reader] * 4))
    library.tfn_release(reader)
    assert sorted(record for found, _ in parts for record in found) == sorted(written)


def test_an_old_file_stays_until_the_first_record(tmp_path):
    (path := tmp_path / "f").write_bytes(framed(*RECORDS))
    path.chmod(0o640)
    assert in_a_fork(lambda: library.tfn_records_create(bytes(path)) > 0) == "True"  # and dies
    assert len(os.listdir(tmp_path)) == 2
    reader, writer = library.tfn_records_open(bytes(path)), library.tfn_records_create(bytes(path))
    assert in_a_fork(lambda: library.tfn_release(writer)) == "0"
    assert read(path) == (RECORDS, None) and write(writer, b"new") == 0
    assert drain(reader) == (RECORDS, None) and read(path) == ([b"new"], None)
    for handle in reader, writer, library.tfn_records_create(bytes(path)):
        library.tfn_release(handle)
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"", 0o640)
    assert os.listdir(tmp_path) == ["f"]
    assert library.tfn_records_create(b"memory://bucket/f") < 0 and "is a URL" in last_error()


def test_python_removes_what_a_dead_c_writer_left(tmp_path):
    (path := tmp_path / "f").write_bytes(framed(b"old"))
    in_a_fork(lambda: library.tfn_records_create(bytes(path)))
    records.Writer(path).close()
    assert os.listdir(tmp_path) == ["f"]


@needs_compiler
def test_an_exception_before_the_first_record_leaves_the_old_file(program, tmp_path):
    (tmp_path / "bad").write_bytes(bytes(99))
    (path := tmp_path / "f").write_bytes(framed(example(a=[1])))
    assert run_program(program, "records", tmp_path / "bad", path).returncode != 0
    assert run_program(program, "records", path, path).returncode == 0
    assert path.read_bytes() == framed(example(a=[1])) and len(os.listdir(tmp_path)) == 2


@pytest.mark.parametrize("count", [0, 256, 999])
def test_a_file_that_is_written_over_is_not_mixed(tmp_path, count):
    (path := tmp_path / "f").write_bytes(framed(b"a" * 1008) * 256)
    os.utime(path, (1, 1))
    reader = library.tfn_records_open(bytes(path))
    library.tfn_release(library.tfn_records_read(reader))
    path.write_bytes(framed(b"b" * 1008) * count)
    found, error = drain(reader)
    library.tfn_release(reader)
    assert set(found) == {b"a" * 1008} and "has changed" in error
