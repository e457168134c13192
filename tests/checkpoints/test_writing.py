"""Writing: what is refused, and what a failure or a kill leaves."""

import itertools
import os
import resource
import signal
import threading
import weakref
from collections.abc import Mapping

import numpy as np
import pytest

import tfnative as tfn
from support import in_a_fork
from support.bundles import data_file, holds
from tfnative import checkpoints

OLD = {"w": np.zeros(5000, np.float32), "step": np.int64(1)}
NEW = {"step": np.int64(2), "w": np.ones(5000, np.float32)}
FILES = ["model.data-00000-of-00001", "model.index"]


@pytest.fixture
def prefix(tmp_path):
    checkpoints.save(tmp_path / "model", OLD)
    return tmp_path / "model"


def test_any_layout_is_written_aligned(tmp_path):
    matrix = np.arange(6, dtype=np.float64).reshape(2, 3)
    given = {
        "a": np.int8(1),
        "t": matrix.T,
        "big": matrix.astype(">f8"),
        "é/list": [True],
        "none": np.ones((0, 2)),
    }
    checkpoints.save(tmp_path / "new" / "folder" / "m.index", given | {"text": np.array(["é"])})
    weights = checkpoints.load(tmp_path / "new" / "folder" / "m")
    assert holds(weights, given | {"big": matrix, "text": np.array(["é".encode()], object)})
    assert [weights[key].ctypes.data % 64 for key in ("a", "t", "big", "é/list")] == [0] * 4


@pytest.mark.parametrize(
    ("arrays", "error", "words"),
    [
        ([np.ones(1)], TypeError, "a mapping"),
        ({1: np.ones(1)}, TypeError, "key is a str"),
        ({"": np.ones(1)}, ValueError, "empty"),
        ({"\0a": np.ones(1)}, ValueError, "NUL"),
        (
            NEW | {"when": np.array(["2020"], "M8[D]")},
            tfn.TensorError,
            "'when': TensorFlow has no dtype",
        ),
        (NEW | {"rows": [[1], [2, 3]]}, tfn.TensorError, "'rows'"),
        (NEW | {"nothing": None}, tfn.TensorError, "'nothing'"),
    ],
)
def test_a_refusal_leaves_the_old_one(prefix, tmp_path, arrays, error, words):
    with pytest.raises(error, match=words):
        checkpoints.save(prefix, arrays)
    with pytest.raises(IsADirectoryError, match="name a prefix"):
        checkpoints.save(tmp_path, NEW)
    assert holds(checkpoints.load(prefix), OLD) and sorted(os.listdir(tmp_path)) == FILES


def test_it_replaces_the_checkpoint_that_its_arrays_are_in(prefix, tmp_path):
    os.chmod(f"{prefix}.index", 0o600)
    (tmp_path / "model.data-00001-of-00002").write_bytes(b"a shard of an older one")
    (tmp_path / "model.meta").touch()
    weights, unread = checkpoints.load(prefix), checkpoints.load(prefix, verify=False)
    checkpoints.save(prefix, {"first": np.ones(99), **weights})
    assert holds(checkpoints.load(prefix), OLD | {"first": np.ones(99)})
    assert holds(weights, OLD) and holds(unread, OLD)
    assert sorted(os.listdir(tmp_path)) == [*FILES, "model.meta"]
    assert data_file(prefix).stat().st_mode & 0o777 == 0o600


def test_one_array_is_held_at_a_time(tmp_path):
    made = []

    class OnDemand(Mapping):
        __len__, __iter__ = lambda self: 3, lambda self: iter("abc")

        def __getitem__(self, key):
            assert not any(earlier() is not None for earlier in made)
            made.append(weakref.ref(array := np.ones(10)))
            return array

    checkpoints.save(tmp_path / "m", OnDemand())
    assert len(made) == 3


def test_a_full_disk_leaves_the_old_one(prefix, tmp_path):
    def fill():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        checkpoints.save(prefix, NEW)

    assert f"File too large: '{prefix}'" in in_a_fork(fill)
    assert holds(checkpoints.load(prefix), OLD) and sorted(os.listdir(tmp_path)) == FILES


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def interrupt():
    raise KeyboardInterrupt


@pytest.mark.parametrize("has_links", [True, False])
@pytest.mark.parametrize("fault", [kill, interrupt])
def test_a_fault_at_any_step_leaves_the_old_or_the_new(prefix, fault, has_links):
    def save_with_fault_at(point):
        steps = itertools.count()

        def faulty(call):
            return lambda *given: fault() if next(steps) == point else call(*given)

        def no_link(*given):
            raise PermissionError

        os.link = os.link if has_links else no_link
        for name in "fsync", "link", "replace", "unlink":
            setattr(os, name, faulty(getattr(os, name)))
        return checkpoints.save(prefix, NEW)

    seen = []
    for point in itertools.count():
        checkpoints.save(prefix, OLD)
        is_done = in_a_fork(lambda point=point: save_with_fault_at(point)) == "None"
        if not os.path.exists(f"{prefix}.index"):
            assert not has_links
            continue
        weights = checkpoints.load(prefix, verify=False)
        assert holds(weights, OLD) or holds(weights, NEW)
        seen.append(holds(weights, NEW))
        if is_done:
            break
    assert seen == sorted(seen) and seen.count(False) > 2 and seen.count(True) > 2


def test_readers_and_other_writers_never_see_a_mixture(prefix):
    writers = [
        threading.Thread(
            target=lambda given=given: [checkpoints.save(prefix, given) for _ in range(25)]
        )
        for given in (OLD, NEW)
    ]
    for writer in writers:
        writer.start()
    while any(writer.is_alive() for writer in writers):
        weights = checkpoints.load(prefix, verify=False)
        assert holds(weights, OLD) or holds(weights, NEW)
    assert dict(checkpoints.load(prefix)).keys() == OLD.keys()
