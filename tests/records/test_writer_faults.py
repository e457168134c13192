"""A record whose `write` returned is in the file after `close`, or an error says that it is not."""

import errno
import gzip
import io
import itertools
import random
import resource
import sys
from contextlib import contextmanager
from functools import partial

import pytest

from support import run_python
from support.faults import Interrupt, Interruption
from support.records import framed, unframed
from tfnative.records import Writer, read

NAMES = ["file", "file.gz"]
RECORDS = [random.Random(seed).randbytes(30_000) for seed in range(6)]


def stored(path):
    return unframed((gzip.decompress if path.suffix else bytes)(path.read_bytes()))


def write_all(writer, accepted):
    with writer:
        for record in RECORDS:
            writer.write(record)
            accepted.append(record)
            if len(accepted) == 2:
                writer.flush()


@pytest.mark.filterwarnings("ignore:.*was not written:RuntimeWarning")
@pytest.mark.parametrize("name", NAMES)
def test_an_interrupt_at_any_point(name, tmp_path):
    for point in itertools.count():
        fault, accepted, writer = Interruption(point), [], Writer(tmp_path / name)
        try:
            fault.during(lambda: write_all(writer, accepted))  # noqa: B023
        except Interrupt:
            if point == 0:  # the `with` never began
                writer.close()
        left = list(tmp_path.iterdir())
        assert [path.name for path in left] in ([name], [f".{name}.partial"], []), point
        found = [record for path in left for record in read(path)]
        assert found in (accepted, RECORDS[: len(accepted) + 1]), point
        assert (tmp_path / name).exists() or len(accepted) <= 2, point  # the second is flushed
        for path in left:
            path.unlink()
        if not fault.struck:
            break
    assert point > 100


@pytest.mark.parametrize("name", NAMES)
def test_a_signal_handler_closes_at_any_point(name, tmp_path):
    def close_at(point, writer):
        calls = itertools.count()

        def handler(frame, event, argument):
            if event in ("call", "c_return") and next(calls) == point:
                writer.close()

        sys.setprofile(handler)
        return calls

    for point in itertools.count():
        accepted, writer = [], Writer(tmp_path / name)
        calls = close_at(point, writer)
        try:
            write_all(writer, accepted)
        except ValueError as error:
            assert "closed" in str(error)
        finally:
            sys.setprofile(None)
        assert stored(tmp_path / name) == accepted, point
        if next(calls) <= point:
            break
    assert point > 100


@contextmanager
def disk_with_room(room):
    """Gives a function that frees the disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    free = partial(resource.setrlimit, resource.RLIMIT_FSIZE, limits)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        yield free
    finally:
        free()


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("buffering", [None, 0, 8192])
@pytest.mark.parametrize("room", [0, 5, 30_016, 70_000])
def test_a_disk_that_fills_up_and_is_freed(name, buffering, room, tmp_path):
    accepted, compression = [], "gzip" if name.endswith(".gz") else None
    with (
        open(path := tmp_path / name, "wb", buffering or 0) as file,
        disk_with_room(room) as free,
        Writer(path if buffering is None else file, compression=compression) as writer,
    ):
        for record in RECORDS:
            try:
                writer.write(record)
                accepted.append(record)
            except OSError:
                free()
    assert len(accepted) == len(RECORDS) - 1
    assert stored(path) in (accepted, RECORDS)


def test_a_file_that_cannot_say_what_it_took_is_not_written_on():
    class Failing(io.RawIOBase):
        def write(self, data):
            raise OSError(errno.EIO, "Input/output error")

    writer = Writer(Failing())
    with pytest.raises(OSError, match="Input/output"):
        writer.write(b"record")
    with pytest.raises(OSError, match="the last records are not in the file"):
        writer.close()


@pytest.mark.parametrize("name", NAMES)
def test_close_says_what_a_full_disk_kept_out_and_can_be_tried_again(name, tmp_path):
    writer = Writer(tmp_path / name)
    writer.write(b"record")
    with pytest.raises(OSError, match="last records are not in the file"), disk_with_room(12):
        writer.close()
    writer.close()
    assert stored(tmp_path / name) == [b"record"]


FORKING = """
    import os, sys
    from tfnative.records import Writer
    writer = Writer(sys.argv[1])
    writer.write(b"before")
    if os.fork() == 0:
        try:
            {child}
        except OSError as error:
            print(error, flush=True)
        {leave}(0)
    os.wait()
    writer.write(b"after")
    writer.close()
"""


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("child", ["pass", "writer.flush()", "writer.close()", "del writer"])
def test_a_child_leaves_its_parent_s_records_alone(name, child, tmp_path):
    assert run_python(FORKING.format(child=child, leave="sys.exit"), tmp_path / name) == ""
    assert stored(tmp_path / name) == [b"before", b"after"]


@pytest.mark.parametrize("leave", ["sys.exit", "os._exit"])
def test_a_child_s_own_record_is_written_or_refused(leave, tmp_path):
    code = FORKING.format(child="writer.write(b'child')", leave=leave)
    assert run_python(code, tmp_path / "file") == ""
    assert (tmp_path / "file").read_bytes() == framed(b"before", b"child", b"after")
    assert "belongs to the process that opened it" in run_python(code, tmp_path / "file.gz")
    assert stored(tmp_path / "file.gz") == [b"before", b"after"]
