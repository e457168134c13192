"""Names, `update`, and which weights a name or a folder stands for."""

import fcntl
import itertools
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tfnative as tfn
from support import DATA, in_a_fork, run_python
from support.bundles import holds, make_big_endian
from support.faults import Interrupt, Interruption
from support.models import GRAPH, key_of, snapshot, stand_in, with_names
from tfnative import checkpoints

ONES = np.ones((2, 3), np.float32)
ARRAYS = with_names(a=("kernel", ONES), b=("kernel", ONES * 2), c=("bias", np.int64([1, 2])))
FORMS = ["m", "m.safetensors", "m.npz"]


@pytest.fixture(params=FORMS)
def path(request, tmp_path):
    checkpoints.save(tmp_path / request.param, ARRAYS)
    return tmp_path / request.param


def test_a_name_works_as_its_key_does(path):
    weights = checkpoints.load(path)
    assert weights["bias"].tolist() == weights.get("bias").tolist() == [1, 2]
    assert weights.info("bias") == weights.info(key_of("c")) and "bias" in weights
    assert sorted(weights) == sorted(ARRAYS) and weights.get("none") is None
    for read in weights.__getitem__, weights.get, weights.info:
        with pytest.raises(KeyError, match=r"'kernel' stands for 2 variables.*'a/.*'b/"):
            read("kernel")
    with pytest.raises(KeyError, match="no key or name 'Bias'"):
        weights["Bias"]


def test_update_keeps_all_else(path):
    checkpoints.update(path, {"bias": np.array([5, 6], ">i8"), key_of("b"): ONES.T.T * 7})
    expected = ARRAYS | {key_of("c"): np.int64([5, 6]), key_of("b"): ONES * 7}
    assert holds(checkpoints.load(path), expected)
    assert not [name for name in os.listdir(path.parent) if name.startswith(".")]


@pytest.mark.parametrize(
    ("arrays", "error", "words"),
    [
        ({"bais": np.int64([1, 2])}, KeyError, "no variable named 'bais'"),
        ({"kernel": ONES}, KeyError, "stands for 2 variables"),
        ({"bias": np.int64([1, 2]), key_of("c"): np.int64([3, 4])}, ValueError, "one variable"),
        ({"bias": np.int32([1, 2])}, tfn.TensorError, r"is int64 \[2\].*value of int32 \[2\]"),
        ({key_of("a"): ONES.T}, tfn.TensorError, r"float32 \[2, 3\].*float32 \[3, 2\]"),
        ({"bias": None}, tfn.TensorError, "'bias'"),
        ([ONES], TypeError, "a mapping"),
    ],
)
def test_a_refusal_comes_before_any_writing(path, arrays, error, words, monkeypatch):
    monkeypatch.setattr("tfnative._io.drafts.Draft.open", None)
    with pytest.raises(error, match=words):
        checkpoints.update(path, arrays)


def test_slices_strings_and_byte_order_survive(tmp_path):
    shutil.copytree(DATA / "sliced_checkpoint", tmp_path / "s")
    before = dict(checkpoints.load(tmp_path / "s"))
    for key, array in before.items():
        before[key] = changed = array.ravel()[::-1].reshape(array.shape)
        if key != GRAPH:
            checkpoints.update(tmp_path / "s", {key: changed})
        assert holds(checkpoints.load(tmp_path / "s"), before)
    checkpoints.save(big := tmp_path / "big", arrays := {"a": np.arange(3), "b": np.arange(2.0)})
    make_big_endian(big, arrays)
    checkpoints.update(big, {"a": np.arange(3, 6)})
    assert holds(checkpoints.load(big), arrays | {"a": np.arange(3, 6)})


def test_updates_at_once_lose_none(path):
    checkpoints.save(path, dict.fromkeys("abcd", np.int64(0)))

    def count(key):
        for number in range(1, 9):
            checkpoints.update(path, {key: np.int64(number)})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count, "abcd"))
    assert holds(checkpoints.load(path), dict.fromkeys("abcd", np.int64(8)))


def test_a_full_disk_changes_nothing(path):
    before = snapshot(path.parent)

    def fill():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (40, 40))
        checkpoints.update(path, {"bias": np.int64([5, 6])})

    assert f"File too large: '{path}'" in in_a_fork(fill) and snapshot(path.parent) == before


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_an_interrupt_at_any_point_leaves_the_old_or_the_new(path):
    new = ARRAYS | {key_of("c"): np.int64([5, 6])}
    for point in itertools.count(0, 7):
        fault = Interruption(point)
        try:
            fault.during(lambda: checkpoints.update(path, {"bias": np.int64([5, 6])}))
        except Interrupt:
            assert holds(weights := checkpoints.load(path), ARRAYS) or holds(weights, new)
        if not fault.struck:
            break
    assert point > 100 and holds(checkpoints.load(path), new)
    assert not [name for name in os.listdir(path.parent) if name.startswith(".")]


@pytest.mark.linux
@pytest.mark.no_asan("it holds freed memory back")
@pytest.mark.parametrize("name", FORMS)
def test_update_holds_no_other_tensor(tmp_path, name):
    big = dict.fromkeys("abc", np.ones(32 << 20, np.uint8))
    checkpoints.save(tmp_path / name, big | {"step": 1})
    code = """
        import re, sys
        from tfnative.checkpoints import update
        peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
        before = peak()
        update(sys.argv[1], {"step": 2})
        print((peak() - before) >> 10)
    """
    assert int(run_python(code, tmp_path / name)) < 16
    assert holds(checkpoints.load(tmp_path / name), big | {"step": 2})


def test_save_refuses_an_edit_under_a_name_that_tensorflow_would_pass_over(tmp_path):
    with pytest.raises(ValueError, match="one variable"):
        checkpoints.save(tmp_path / "m", ARRAYS | {"bias": np.int64([5, 6])})
    renamed = {"bias" if key == key_of("c") else key: value for key, value in ARRAYS.items()}
    with pytest.raises(ValueError, match="restores 'bias' only by its key"):
        checkpoints.save(tmp_path / "m", renamed)
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize(
    "name",
    ["m", "m.index", "m.data-00000-of-00001", "m.meta", "w.npz", "W.SafeTensors", "bin", "m/"],
)
def test_a_name_means_the_same_to_load_and_save(tmp_path, name):
    stand_in(tmp_path / "m", {"w": np.int64(1)})
    checkpoints.save(tmp_path / "m.index", {"w": np.int64(2)})
    checkpoints.export(tmp_path / "bin", {"w": np.int64(3)}, format="safetensors")
    checkpoints.save(f"{tmp_path}/{name}", {"w": np.int64(7)})
    assert checkpoints.load(f"{tmp_path}/{name}")["w"] == 7
    assert checkpoints.load(f"{tmp_path}/m/")["w"] == (7 if name == "m/" else 1)
    assert checkpoints.load(tmp_path / "bin").format == "safetensors"


def test_a_folder_means_its_own_weights_and_the_newest(tmp_path):
    checkpoints.save(first := tmp_path / "run" / "ckpt-1", {"w": 1})
    state = f'model_checkpoint_path: "{first}"\nall_model_checkpoint_paths: "{first}"\n'
    (tmp_path / "run" / "checkpoint").write_text(state)
    shutil.copytree(tmp_path / "run", copy := tmp_path / "copy")
    checkpoints.update(copy, {"w": 5})
    checkpoints.save(tmp_path / "run" / "best", {"w": 2})
    assert [checkpoints.load(path)["w"] for path in (first, copy, first.parent)] == [1, 5, 2]
    with pytest.raises(IsADirectoryError, match="name a prefix"):
        checkpoints.save(copy / "checkpoint", {"w": 3})
    os.utime(copy / "checkpoint", (1, 1))
    for path in tmp_path.glob("run/best.*"):
        shutil.copy(path, copy / path.name.replace("best", "ckpt-2"))
    with pytest.raises(tfn.DecodeError, match="ckpt-2 was saved later"):
        checkpoints.load(copy)
    for path in copy.glob("ckpt-*"):
        path.unlink()
    with pytest.raises(FileNotFoundError, match=r"copy/ckpt-1\.index"):
        checkpoints.load(copy)


def test_a_signal_handler_may_save_too_and_the_folder_may_be_locked(tmp_path):
    code = """
        import signal, sys
        from tfnative import checkpoints
        def preempted(*_):
            checkpoints.save(sys.argv[1], {"b": [2] * 9})
            signal.setitimer(signal.ITIMER_REAL, 0.003)
        checkpoints.save(sys.argv[1], {"a": 1})
        signal.signal(signal.SIGALRM, preempted), signal.setitimer(signal.ITIMER_REAL, 0.003)
        for _ in range(25):
            checkpoints.save(sys.argv[1], {"a": 1})
            weights = checkpoints.load(sys.argv[1])
            assert [array.sum() for array in weights.values()] in ([1], [18])
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
    """
    fcntl.flock(folder := os.open(tmp_path, os.O_RDONLY), fcntl.LOCK_EX)
    try:
        run_python(code, tmp_path / "m", timeout=300)
    finally:
        os.close(folder)
    assert sorted(os.listdir(tmp_path)) == ["m.data-00000-of-00001", "m.index"]


def test_it_saves_as_python_exits(tmp_path):
    code = """
        import atexit, sys
        from tfnative.checkpoints import save
        atexit.register(save, sys.argv[1], {"w": 1})
    """
    run_python(code, tmp_path / "m")
    assert checkpoints.load(tmp_path / "m")["w"] == 1


@pytest.mark.parametrize("name", FORMS)
def test_the_next_save_removes_what_a_killed_one_left(tmp_path, name):
    code = """if True:
        import os, sys, numpy as np
        from tfnative import checkpoints
        class Weights(dict):
            def __getitem__(self, key):
                if key == "b" and os.listdir(os.path.dirname(sys.argv[1])):
                    os.kill(os.getpid(), 9)
                return np.ones(9999)
        checkpoints.save(sys.argv[1], Weights(a=0, b=0))
    """
    for _ in range(2):
        assert subprocess.run([sys.executable, "-c", code, tmp_path / name]).returncode == -9
        assert [left[:10] for left in os.listdir(tmp_path)] == [".tfnative-"]
    checkpoints.save(tmp_path / name, {"a": 1})
    assert all(left.startswith("m.") for left in os.listdir(tmp_path))


def test_convert_back_into_a_checkpoint_with_no_object_graph(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    checkpoints.save(
        "m", arrays := {"a/w": ONES, "e/w": ONES, "e_w": ONES, "s": np.array(b"x", object)}
    )
    checkpoints.export("some.safetensors", {"a/w": ONES * 2})
    checkpoints.convert("some.safetensors", "m")
    for name, value, words in ("a_w", np.ones((2, 3)), "float64"), ("e_w", ONES, "2 variables"):
        np.savez("edited.npz", **{name: value})
        with pytest.raises(ValueError, match=words):
            checkpoints.convert("edited.npz", "m")
    assert holds(checkpoints.load("m"), arrays | {"a/w": ONES * 2})
    checkpoints.convert("edited.npz", "m", replace=True)
    assert list(checkpoints.load("m")) == ["e_w"]
