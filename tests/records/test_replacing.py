"""A Writer's file appears whole or not at all, and a file that is written over is not misread."""

import gc
import os
import resource
import subprocess
import sys
import warnings

import pytest

import tfnative as tfn
from support import in_a_fork
from support.records import framed
from tfnative.records import Writer, read

NAMES = ["train.tfrecord", "train.tfrecord.gz"]


@pytest.fixture(params=NAMES)
def path(request, tmp_path):
    with Writer(tmp_path / request.param) as writer:
        writer.write(b"old")
    return tmp_path / request.param


def partial_of(path):
    return path.with_name(f".{path.name}.partial")


def test_it_appears_at_close_or_at_the_first_flush(path):
    with Writer(path) as writer:
        writer.write(bytes(200_000))
        writer.write(b"a")
        assert list(read(path)) == list(read(path.parent)) == [b"old"]
        writer.flush()
        inode = path.stat().st_ino
        writer.write(b"b")
        writer.flush()
        assert list(read(path))[1:] == [b"a", b"b"]
    assert path.stat().st_ino == inode and os.listdir(path.parent) == [path.name]


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt, SystemExit])
def test_a_block_that_raises_leaves_the_old_file_and_says_where_its_records_are(path, error):
    told = pytest.warns(RuntimeWarning, match=partial_of(path).name)
    with told, pytest.raises(error) as caught, Writer(path) as writer:
        writer.write(b"new")
        raise error
    assert str(partial_of(path)) in caught.value.__notes__[0]
    assert list(read(path.parent)) == [b"old"] and list(read(partial_of(path))) == [b"new"]
    with Writer(path) as writer:
        for record in read(partial_of(path)):
            writer.write(record)
    assert list(read(path)) == [b"new"] and os.listdir(path.parent) == [path.name]


def test_a_filter_for_warnings_does_not_hide_the_error(path):
    with warnings.catch_warnings(), pytest.raises(ZeroDivisionError):
        warnings.simplefilter("error")
        with Writer(path) as writer:
            writer.write(b"new")
            writer.write(1 / 0)


def test_a_refused_first_batch_leaves_nothing(path):
    with pytest.raises(TypeError), Writer(path) as writer:
        writer.write_batch({"label": [{"not": "a value"}]})
    assert list(read(path)) == [b"old"] and os.listdir(path.parent) == [path.name]


def test_a_writer_that_is_never_closed_replaces_nothing(path):
    with pytest.warns(RuntimeWarning, match="not closed"):
        Writer(path).write(b"new")
        gc.collect()
    assert list(read(path)) == [b"old"] and list(read(partial_of(path))) == [b"new"]


def test_a_file_is_rewritten_while_it_is_read(path):
    with Writer(path, compression=None) as writer:
        for record in read(path):
            writer.write(record * 2)
    assert path.read_bytes() == framed(b"oldold")


def test_a_full_disk_leaves_the_old_file(path):
    def fill():
        warnings.simplefilter("ignore")
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        with Writer(path) as writer:
            for _ in range(9):
                writer.write(os.urandom(70_000))

    assert "File too large" in in_a_fork(fill) and list(read(path)) == [b"old"]


def test_the_next_writer_removes_a_dead_one_s_draft_and_not_a_live_one_s(path):
    code = "import os, sys, tfnative; w = tfnative.records.Writer(sys.argv[1]); os._exit(0)"
    with Writer(path) as live:
        live.write(b"live")
        subprocess.run([sys.executable, "-c", code, path], check=True)
        assert len(os.listdir(path.parent)) == 3
        with Writer(path) as writer:
            writer.write(b"quick")
        assert len(os.listdir(path.parent)) == 2 and list(read(path)) == [b"quick"]
    assert os.listdir(path.parent) == [path.name] and list(read(path)) == [b"live"]


def test_a_link_a_mode_and_a_long_name(tmp_path):
    (real := tmp_path / ("n" * 255)).write_bytes(framed(b"old"))
    real.chmod(0o640)
    (link := tmp_path / "link").symlink_to(real)
    with pytest.warns(RuntimeWarning), pytest.raises(ZeroDivisionError), Writer(link) as writer:
        writer.write(b"lost")
        writer.write(1 / 0)
    with Writer(link) as writer:
        writer.write(b"new")
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (framed(b"new"), 0o640)
    assert link.is_symlink() and len(os.listdir(tmp_path)) == 2


@pytest.mark.parametrize("count", [0, 256, 1024, 2000])
@pytest.mark.parametrize("opened", [False, True])
def test_cp_over_a_file_that_is_being_read(tmp_path, count, opened):
    """Each record takes 1 KiB, so that every read ends between two."""
    (path := tmp_path / "f").write_bytes(framed(b"a" * 1008) * 1024)
    os.utime(path, (1, 1))
    with path.open("rb") as file:
        records = read(file if opened else path)
        seen = {next(records)}
        path.write_bytes(framed(b"b" * 1008) * count)
        with pytest.raises(tfn.RecordError, match="has changed since it was opened"):
            seen.update(records)
    assert seen == {b"a" * 1008}


def test_a_file_may_grow_while_it_is_read(tmp_path):
    (path := tmp_path / "f").write_bytes(framed(b"a" * 1008) * 1024)
    next(records := read(path))
    with path.open("ab") as file:
        file.write(framed(b"last"))
    assert list(records)[1022:] == [b"a" * 1008, b"last"]
