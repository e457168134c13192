"""Runs one whole job, in a process that has been made to look like one on macOS arm64."""

import builtins
import errno
import fcntl
import mmap
import os
import struct
import sys

import numpy as np
import pytest

from support.records import framed

LINUX_ONLY = {
    os: """copy_file_range eventfd fdatasync getrandom getxattr listxattr memfd_create O_DIRECT
        O_LARGEFILE O_NOATIME O_PATH O_RSYNC O_TMPFILE pidfd_open pipe2 posix_fadvise
        POSIX_FADV_DONTNEED POSIX_FADV_RANDOM POSIX_FADV_SEQUENTIAL POSIX_FADV_WILLNEED
        posix_fallocate preadv pwritev sched_getaffinity sched_setaffinity sendfile setxattr
        splice""",
    mmap: """MADV_DONTDUMP MADV_DONTFORK MADV_HUGEPAGE MADV_NOHUGEPAGE MADV_REMOVE MAP_DENYWRITE
        MAP_POPULATE MAP_STACK""",
    fcntl: "F_ADD_SEALS F_GETPIPE_SZ F_OFD_SETLK F_OFD_SETLKW F_SETLEASE F_SETPIPE_SZ FICLONE",
    errno: "EBADFD ECOMM EDEADLOCK EISNAM ENOKEY ENOMEDIUM ENONET EREMOTEIO ERESTART EUCLEAN",
}
F_FULLFSYNC = 51
fully_synced = set()


def become_macos():
    for module, names in LINUX_ONLY.items():
        for name in names.split():
            vars(module).pop(name, None)
    real_open, real_fcntl = open, fcntl.fcntl

    def open_as_macos(path, *arguments, **options):
        """There, opening a descriptor's name copies the descriptor, and so shares its position."""
        if isinstance(path, str) and path.startswith("/dev/fd/"):
            options["opener"] = lambda name, flags: os.dup(int(os.path.basename(name)))
        return real_open(path, *arguments, **options)

    def fcntl_as_macos(descriptor, command, *arguments):
        if command != F_FULLFSYNC:
            return real_fcntl(descriptor, command, *arguments)
        return fully_synced.add(os.fstat(descriptor).st_ino)

    builtins.open, fcntl.fcntl, fcntl.F_FULLFSYNC = open_as_macos, fcntl_as_macos, F_FULLFSYNC
    sys.platform, np.longdouble = "darwin", np.float64
    mmap.PAGESIZE = mmap.ALLOCATIONGRANULARITY = 16 << 10


def require_durable(*paths):
    assert {os.stat(path).st_ino for path in paths} <= fully_synced


def messages(tfn):
    values = np.arange(1 << 19, dtype=np.float32)
    tfn.set_numpy(tensor := tfn.TensorProto(), values)
    for name in "t.pb", "t.pb.gz", "t.json":
        tfn.save(tensor, name)
        require_durable(name, os.curdir)
        assert np.array_equal(tfn.as_numpy(tfn.load(name, tfn.TensorProto, mmap=True)), values)


def weights(tfn):
    # The large one is read by two threads, written ahead, and copied by an update.
    arrays = {"large": np.arange(3 << 20, dtype=np.int32), "small": np.ones(3)}
    tfn.checkpoints.save("w", arrays)
    require_durable("w.index", "w.data-00000-of-00001")
    for name in "w.safetensors", "w.npz":
        tfn.checkpoints.export(name, tfn.checkpoints.load("w"))
    for name in "w", "w.safetensors", "w.npz":
        tfn.checkpoints.update(name, {"small": np.full(3, 2.0)})
        for mapped in False, True:
            found = tfn.checkpoints.load(name, mmap=mapped)
            assert np.array_equal(found["large"], arrays["large"])
            assert found["small"].tolist() == [2, 2, 2]


def records(tfn):
    for name in "r.tfrecord.gz", "r.tfrecord":
        with tfn.records.Writer(name) as writer:
            writer.write_batch({"id": np.arange(5000)})
        (batch,) = tfn.records.batches(name, batch_size=5000)
        assert batch["id"].tolist() == list(range(5000))
    assert tfn.records.Dataset("r.tfrecord")[[4999, 7]]["id"].tolist() == [4999, 7]


def numbers(tfn):
    assert bytes(tfn.DoublePointer([0.5, 2**53])) == struct.pack("2d", 0.5, 2**53)
    assert bytes(tfn.LongPointer([2**63 - 1])) == struct.pack("q", 2**63 - 1)
    for given in [0.5, 2**53 + 1], np.array([2**53 + 1]):
        with pytest.raises(ValueError, match="would round"):
            tfn.DoublePointer(2).put(given)
        with pytest.raises(tfn.TensorError, match="would change"):
            tfn.set_numpy(tfn.TensorProto(), given, dtype=np.float64)
    with pytest.raises(tfn.TensorError, match="would change"):
        tfn.set_numpy(tfn.TensorProto(), np.array([2.0**63]), dtype=np.int64)


def descriptors(tfn):
    """Inferring features opens a file twice, and the command opens its input several times."""
    from support.command import run

    example = tfn.Example(features={"feature": {"id": {"int64_list": {"value": [7]}}}})
    data = framed(*[tfn.serialize(example)] * 3)
    with open("r", "w+b") as file:
        file.write(data)
        file.flush()
        (batch,) = tfn.records.batches(path := f"/dev/fd/{file.fileno()}", batch_size=9)
        assert batch["id"].tolist() == [7, 7, 7]
        assert run("show", path, "--json").json["records"] == 3
    assert run("show", "-", "--json", stdin=data).json["records"] == 3


if __name__ == "__main__":
    become_macos()
    import tfnative

    os.chdir(sys.argv[2])
    globals()[sys.argv[1]](tfnative)
    print("done")
