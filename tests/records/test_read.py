import gc
import gzip
import io
import json
import os
import random
import threading
import zlib

import pytest

import tfnative as tfn
from support import DATA, ROOT, oracle
from support.cpp import compile_cpp, needs_compiler, run_program
from support.records import EVENTS, EXAMPLES, Trickle, file_of, framed, masked_crc, unframed
from tfnative._core import glue, lib
from tfnative._io.sniff import looks_like_records
from tfnative.records import read

EXPECTED = json.loads((DATA / "expected.json").read_text())
SAMPLE = unframed(EXAMPLES.read_bytes())


@pytest.mark.parametrize("suffix", ["", ".gz", ".zz"])
def test_compression_is_told_by_content(suffix, tmp_path):
    data = (DATA / f"examples.tfrecord{suffix}").read_bytes()
    (tmp_path / "misleading.gz").write_bytes(data)
    assert len(SAMPLE) == EXPECTED["examples.tfrecord"]["count"]
    assert list(read(tmp_path / "misleading.gz")) == SAMPLE
    assert list(read(Trickle(data))) == SAMPLE
    assert looks_like_records(data[:4096])


@pytest.mark.parametrize("length", [0x088B1F, 0x9C78, 0x0178])
def test_a_length_that_looks_like_a_magic_number(length):
    assert list(read(file_of(bytes(length)))) == [bytes(length)]


@pytest.mark.parametrize(
    "head", [b"", b"x", b"x\x9c", b"\x1f\x8b\x08", (DATA / "graph.pb").read_bytes()], ids=len
)
def test_other_files_do_not_look_like_records(head):
    assert not any(map(looks_like_records, [head, gzip.compress(head), zlib.compress(head)]))


def test_messages():
    assert [event.getStep() for event in read(EVENTS, tfn.java.Event)][-1] == 49
    events = list(read(EVENTS, tfn.Event))
    assert len(events) == EXPECTED[EVENTS.name]["count"]
    expected = map(oracle.pb2("Event").FromString, unframed(EVENTS.read_bytes()))
    assert [(e.step(), e.wall_time()) for e in events] == [(e.step, e.wall_time) for e in expected]


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zlib.compress])
def test_empty_files_and_records(pack):
    assert list(read(io.BytesIO(pack(b"")))) == []
    assert list(read(io.BytesIO(pack(framed(b"") * 20_000)))) == [b""] * 20_000


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zlib.compress])
def test_records_across_the_pieces_of_a_file(pack, tmp_path):
    records = [random.Random(0).randbytes(300_000), b"a", bytes(600_000), *SAMPLE]
    (tmp_path / "file").write_bytes(pack(framed(*records) * 2))
    assert list(read(tmp_path / "file")) == records * 2


@pytest.mark.parametrize("step", [1, 1 << 20])
def test_joined_and_padded_gzip_members(step):
    data = gzip.compress(framed(b"a")) + gzip.compress(b"") + gzip.compress(framed(b"b")) + bytes(9)
    assert list(read(Trickle(data, step))) == [b"a", b"b"]


def test_lists_globs_and_folders(tmp_path):
    folder = tmp_path / "set [1]"
    (folder / "deeper").mkdir(parents=True)
    for name in ["b", "a", "[a]", "deeper/c"]:
        (folder / name).write_bytes(framed(name.encode()))
    assert list(read(folder)) == [b"[a]", b"a", b"b"]
    assert list(read(folder / "[a]")) == [b"[a]"]
    assert list(read(f"{tmp_path}/*/?")) == [b"a", b"b"]
    assert list(read(f"{tmp_path}/**/c")) == [b"deeper/c"]
    opened = file_of(b"z")
    assert list(read([folder / "b", opened, str(folder / "a")])) == [b"b", b"z", b"a"]
    assert not opened.closed
    assert sorted(read(folder.glob("?"))) == [b"a", b"b"]


def test_a_named_pipe_is_read_once(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(
        target=pipe.write_bytes, args=[EXAMPLES.read_bytes() * 9], daemon=True
    )
    writer.start()
    assert sum(len(batch["label"]) for batch in tfn.records.batches(pipe, batch_size=64)) == 1800
    writer.join()


@pytest.mark.parametrize(
    ("arguments", "error", "text"),
    [
        ({"path": "no/such/file"}, FileNotFoundError, "no/such/file"),
        ({"path": [EXAMPLES, "nothing-*"]}, FileNotFoundError, "No file matches"),
        ({"path": "scheme://bucket/file"}, (FileNotFoundError, ModuleNotFoundError), "scheme://"),
        ({"path": b"\0\0"}, TypeError, "BytesIO"),
        ({"path": 3}, TypeError, "not int"),
        ({"path": EXAMPLES, "cls": dict}, TypeError, "message class"),
        ({"path": EXAMPLES, "on_error": "ignore"}, ValueError, '"raise" or "skip"'),
    ],
)
def test_bad_arguments_fail_at_the_call(arguments, error, text):
    with pytest.raises(error, match=text):
        read(**arguments)


def test_a_text_file_is_refused():
    with EXAMPLES.open() as file, pytest.raises(TypeError, match="binary mode"):
        next(read(file))


@pytest.mark.linux
@pytest.mark.parametrize("start", [read, lambda path: tfn.records.batches(path, batch_size=1)])
def test_a_dropped_iterator_closes_its_file(start):
    gc.collect()  # an earlier test's garbage may hold files
    before = set(os.listdir("/proc/self/fd"))
    items = start(EXAMPLES)
    next(items)
    assert set(os.listdir("/proc/self/fd")) - before
    del items
    assert not set(os.listdir("/proc/self/fd")) - before


def test_crc():
    for size in [*range(70), 255, 256, 2047, 2048, 70_001]:
        data = random.Random(size).randbytes(size)
        assert lib.tfn_private_masked_crc(0, data, size) == masked_crc(data)


@needs_compiler
@pytest.mark.compiler
def test_the_crc_of_a_processor_without_its_instructions(tmp_path):
    source, headers = ROOT / "tests/native/portable_crc.cc", f"-I{ROOT}/native/src"
    program = compile_cpp(source, tmp_path / "crc", headers, linked=False)
    data = random.Random(1).randbytes(600)
    printed = run_program(program, input=data).stdout.split()
    assert list(map(int, printed)) == [masked_crc(data[:size]) for size in range(601)]


@pytest.mark.parametrize("span", [(-1, 1), (0, -1), (2, 2), (2**63 - 1, 2**63 - 1)])
def test_slices_stay_inside_their_buffer(span):
    with pytest.raises(IndexError):
        glue.slices(b"abc", b"".join(n.to_bytes(8, "little", signed=True) for n in span), False)
