import copy
import gc
import json
import os
import pickle
import platform
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tfnative as tfn
from support import DATA, in_a_fork, needs_module, run_python
from support.records import EXAMPLES, example, flipped, framed, header, rows_of, sequence_example
from tfnative.records import Dataset, Dense, FeatureList, Ragged, Writer, batches

SIZES = [3, 0, 1, 700, 0, 96]
COUNT = sum(SIZES)


def record(number):
    return example(id=[number], name=[b"n%d\0" % number], pair=[number + 0.5, 1.0])


@pytest.fixture
def shards(tmp_path):
    numbers = iter(range(COUNT))
    for index, size in enumerate(SIZES):
        with Writer(tmp_path / f"part-{index}.tfrecord") as writer:
            for _ in range(size):
                writer.write(record(next(numbers)))
    return tmp_path


def dataset_of(folder, *records, features=None):
    (path := folder / "file").write_bytes(framed(*records))
    return Dataset(path, features)


def plain(row):
    return {name: one.tolist() if hasattr(one, "tolist") else one for name, one in row.items()}


def test_it_gives_what_tensorflow_wrote():
    expected = json.loads((DATA / "expected.json").read_text())["examples.tfrecord"]
    dataset, order = Dataset(EXAMPLES), random.Random(0).sample(range(200), 200)
    assert dataset[order]["tokens"].tolist() == [expected["tokens"][i] for i in order]
    assert [row["tokens"].tolist() for row in dataset] == expected["tokens"]
    assert rows_of([dataset[:]]) == rows_of(batches(EXAMPLES, batch_size=7))


@pytest.mark.parametrize("index", [0, 3, 4, 703, 704, -1, -COUNT, np.int8(5), np.array(6)], ids=str)
def test_an_integer_gives_a_row(index, shards):
    number = range(COUNT)[index]
    row = Dataset(shards)[index]
    assert plain(row) == {"id": number, "name": b"n%d\0" % number, "pair": [number + 0.5, 1]}
    assert (type(row["id"]), row["pair"].dtype) == (np.int64, np.float32)
    assert row["pair"].flags.writeable


PICKS = [
    *(slice(None), slice(2, 6), slice(None, None, -97), slice(5, 2), slice(790, 10**30)),
    *([799, 0, 3, 3, 4, -1, 2], [5], [], range(1, 800, 99), np.array([255, 3], np.uint8)),
    np.arange(COUNT)[::-2],
    np.arange(COUNT) % 3 == 0,
]


@pytest.mark.parametrize("index", PICKS, ids=lambda index: str(index)[:20])
def test_several_indices_give_a_batch_as_numpy_would(index, shards):
    dataset, expected = Dataset(shards), np.arange(COUNT)[index].tolist()
    batch = dataset[index]
    assert batch["id"].tolist() == expected
    assert batch["name"].tolist() == [b"n%d\0" % number for number in expected]
    assert batch["pair"].shape == (len(expected), 2)
    assert [plain(row) for row in dataset.__getitems__(index)] == [
        plain(dataset[number]) for number in expected
    ]


@pytest.mark.parametrize(
    "index",
    [COUNT, -COUNT - 1, 2**70, [0, COUNT], [-COUNT - 1], np.array([2**64 - 1], np.uint64), [True]],
    ids=str,
)
def test_an_index_out_of_range(index, shards):
    with pytest.raises(IndexError, match=f"{COUNT} rows"):
        Dataset(shards)[index]


@pytest.mark.parametrize("index", [1.0, "id", None, [0.5], [[0]]], ids=repr)
def test_an_index_of_the_wrong_type(index, shards):
    with pytest.raises(TypeError, match="picked by an integer"):
        Dataset(shards)[index]


FORMS = [
    *(Dense("int64", default=7), Dense("int64", 1, 7), Dense("int64", (1, 1), 7), Ragged("int64")),
    *(Dense("bytes", default=b"\0"), Dense("bytes", 1, b"\0"), Ragged("bytes")),
    *(Dense("float32", default=0.5), Ragged("float32"), FeatureList(Dense("float32"))),
    FeatureList(Ragged("bytes")),
]


@pytest.mark.parametrize("form", FORMS, ids=repr)
def test_a_row_is_a_row_of_the_batch_in_every_form(form, tmp_path):
    value = {"i": [1], "f": [2.5], "O": [b"a\0"]}[form.dtype.kind]
    full = sequence_example(example(x=value), x=[value, value])
    dataset = dataset_of(tmp_path, full, b"", features={"x": form})
    expected = rows_of(batches(tmp_path / "file", {"x": form}, batch_size=2))["x"]
    assert [plain(row)["x"] for row in dataset] == expected
    assert [plain(row)["x"] for row in dataset.__getitems__([0, 1])] == expected
    assert [type(row["x"]) for row in dataset.__getitems__([0, 1])] == [
        type(row["x"]) for row in dataset
    ]


def test_records_of_every_size_around_the_window(tmp_path):
    sizes = [0, 2**14, 5, 2**16 - 40, 2**16, 1, 1, 2**20, 2**14 - 30, 3] * 3
    with Writer(tmp_path / "file") as writer:
        writer.write_batch({"x": [bytes(size) for size in sizes]})
    assert [len(row["x"]) for row in Dataset(tmp_path / "file")] == sizes


def test_an_empty_file(tmp_path):
    dataset = dataset_of(tmp_path, features={"x": Dense("float32", 3)})
    assert (len(dataset), list(dataset), dataset[:]["x"].shape) == (0, [], (0, 3))


def test_a_pickle_is_small_and_works_from_another_folder(shards, monkeypatch):
    monkeypatch.chdir(shards)
    data = pickle.dumps(Dataset("part-*"))
    monkeypatch.chdir("/")
    assert len(data) < 8 * COUNT + 2000
    assert copy.deepcopy(pickle.loads(data))[[799, 1]]["id"].tolist() == [799, 1]


class Scaled(Dataset):
    def __init__(self, path, scale):
        super().__init__(path)
        self.scale = scale

    def __getitem__(self, index):
        return super().__getitem__(index)["id"] * self.scale


def test_a_subclass_keeps_its_rows_and_its_state(shards):
    assert copy.copy(Scaled(shards, 10)).__getitems__([3, 1]) == [30, 10]


def test_threads_and_forks_share_one(shards):
    dataset = Dataset(shards)

    def read(seed):
        order = np.random.default_rng(seed).permutation(COUNT)
        return (dataset[order]["id"] == order).all() and dataset[seed]["id"] == seed

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(read, range(40)))
    assert in_a_fork(lambda: read(1)) == "True"


@pytest.mark.linux
def test_no_file_is_held_open(shards):
    gc.collect()  # an earlier test's garbage may hold files
    before = len(os.listdir("/proc/self/fd"))
    dataset = Dataset(shards)
    assert len(dataset[:]["id"]) == COUNT
    assert len(os.listdir("/proc/self/fd")) == before


def test_damaged_data_is_found_when_it_is_read(tmp_path):
    data = framed(*map(record, range(3)))
    start = len(data) // 3
    (tmp_path / "file").write_bytes(flipped(data, start + 20))
    dataset = Dataset(tmp_path / "file")
    for index in 1, [2, 1, 0], slice(None):
        with pytest.raises(tfn.RecordError, match="CRC of its data") as caught:
            dataset[index]
        assert (caught.value.record, caught.value.offset) == (1, start)
    assert dataset[[2, 0]]["id"].tolist() == [2, 0]


GOOD = framed(record(0))
BROKEN = {
    "cut in a header": (GOOD + GOOD[:5], "record 1 .* cut off inside this record's header"),
    "cut in the data": (GOOD + GOOD[:-1], "record 1 .* cut off inside this record of"),
    "a bad length": (GOOD + flipped(GOOD, 0), "record 1 .* CRC of its length.*on_error"),
    "a huge length": (GOOD + header(2**40), "2 GiB"),
    "a Git LFS pointer": (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
}


@pytest.mark.parametrize(("data", "words"), BROKEN.values(), ids=BROKEN)
def test_broken_framing_is_found_at_once(data, words, tmp_path):
    (tmp_path / "file").write_bytes(data)
    with pytest.raises(tfn.RecordError, match=words):
        Dataset(tmp_path / "file")


def test_a_record_that_does_not_fit_is_located(shards):
    with Writer(shards / "part-9.tfrecord") as writer:
        writer.write(record(0))
        writer.write(example(id=[1, 2]))
        writer.write(b"\x0a\x05")
    dataset = Dataset(shards, {"id": Dense("int64")})
    for index in -2, [0, -2, 5]:
        with pytest.raises(tfn.RecordError, match=r"part-9.tfrecord: record 1 .* pass features="):
            dataset[index]
    with pytest.raises(tfn.RecordError, match=r"record 2 .* not an Example"):
        dataset[-1]


@pytest.mark.parametrize("suffix", [".gz", ".zz"])
def test_a_compressed_file_says_what_to_do(suffix):
    with pytest.raises(tfn.RecordError, match=r"compressed with .*batches.*decompress"):
        Dataset(DATA / f"examples.tfrecord{suffix}")


def test_what_cannot_be_opened_again_is_refused(tmp_path):
    with open(EXAMPLES, "rb") as file, pytest.raises(TypeError, match="use batches"):
        Dataset(file)
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match="Not a regular file"):
        Dataset(tmp_path / "pipe")


def rewrite(path):
    later = path.stat().st_mtime + 1
    path.write_bytes(path.read_bytes())
    os.utime(path, (later, later))


CHANGES = {
    "shortened": lambda path: os.truncate(path, 100),
    "grown": lambda path: path.write_bytes(path.read_bytes() + GOOD),
    "rewritten": rewrite,
    "replaced": lambda path: shutil.copy(EXAMPLES, path),
    "made a pipe": lambda path: (path.unlink(), os.mkfifo(path)),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_changed_file_says_what_to_do(change, shards):
    dataset = Dataset(shards)
    assert dataset[4]["id"] == 4
    change(shards / "part-3.tfrecord")
    for one, index in (dataset, 4), (pickle.loads(pickle.dumps(dataset)), [0, 700]):
        with pytest.raises(tfn.RecordError, match=r"part-3.*changed since.*make a new Dataset"):
            one[index]
    assert dataset[0]["id"] == 0


def test_a_file_that_shrinks_during_a_read_never_crashes(tmp_path):
    code = """
        import os, sys, threading
        import numpy as np
        import tfnative as tfn

        errors = 0
        for delay in range(40):
            with tfn.records.Writer(sys.argv[1]) as writer:
                writer.write_batch({"x": np.arange(200_000)})
            dataset = tfn.records.Dataset(sys.argv[1])
            (cutter := threading.Timer(delay / 4000, os.truncate, [sys.argv[1], 0])).start()
            try:
                while True:
                    assert dataset[::2]["x"].sum() == 99_999 * 100_000
            except tfn.RecordError:
                errors += 1
            cutter.join()
        print(errors)
    """
    assert run_python(code, tmp_path / "file") == "40\n"


@pytest.mark.parametrize("count", [300, 5000], ids=["mapped", "too many to map"])
def test_more_files_than_descriptors(count, tmp_path):
    for number in range(count):
        (tmp_path / f"part-{number:04}").write_bytes(framed(example(id=[number])))
    code = """
        import resource, sys
        from tfnative.records import Dataset

        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
        print(Dataset(sys.argv[1])[::-1]["id"].tolist())
    """
    assert json.loads(run_python(code, tmp_path)) == list(range(count))[::-1]


@pytest.mark.linux
@pytest.mark.skipif(platform.machine() != "x86_64", reason="the call's number is x86-64's")
def test_a_sandbox_may_refuse_process_vm_writev(shards):
    code = """
        import ctypes, struct, sys
        from tfnative.records import Dataset

        # A seccomp filter for this process: EPERM for call 311, and all others allowed.
        steps = [(0x20, 0, 0, 0), (0x15, 0, 1, 311), (6, 0, 0, 0x50001), (6, 0, 0, 0x7FFF0000)]
        rules = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *one) for one in steps))
        program, libc = struct.pack("HP", len(steps), ctypes.addressof(rules)), ctypes.CDLL(None)
        assert libc.prctl(38, 1, 0, 0, 0) == libc.prctl(22, 2, program, 0, 0) == 0
        assert libc.syscall(311, 0, None, 0, None, 0, 0) == -1
        print(Dataset(sys.argv[1])[[700, 0, 9]]["id"].tolist())
    """
    assert run_python(code, shards) == "[700, 0, 9]\n"


def test_a_removed_file_is_named(shards):
    dataset = Dataset(shards)
    (shards / "part-3.tfrecord").unlink()
    with pytest.raises(FileNotFoundError, match="part-3"):
        dataset[4]


LOADER = """
    import json, sys
    import torch
    from torch.utils.data import DataLoader, DistributedSampler
    from tfnative.records import Dataset

    dataset = Dataset(sys.argv[1])

    def epoch(**options):
        ids = []
        for batch in DataLoader(dataset, batch_size=32, num_workers=2, **options):
            assert batch["pair"].dtype == torch.float32
            assert batch["pair"][:, 0].tolist() == (batch["id"] + 0.5).tolist()
            assert list(batch["name"]) == [b"n%d\\0" % n for n in batch["id"].tolist()]
            ids += batch["id"].tolist()
        return ids

    epochs = [epoch(shuffle=True, multiprocessing_context=start) for start in ("fork", "spawn")]
    samplers = [DistributedSampler(dataset, 2, rank) for rank in range(2)]
    for number in range(2):
        for sampler in samplers:
            sampler.set_epoch(number)
        epochs.append([id for sampler in samplers for id in epoch(sampler=sampler)])
    order = torch.utils.data.BatchSampler(torch.utils.data.RandomSampler(dataset), 32, False)
    whole = DataLoader(dataset, batch_size=None, sampler=order, num_workers=2)
    epochs.append([id for batch in whole for id in batch["id"].tolist()])
    epochs.append(dataset[torch.randperm(len(dataset))]["id"].tolist())
    print(json.dumps(epochs))
"""


@pytest.mark.ecosystem
@needs_module("torch")
def test_each_record_comes_once_an_epoch_from_a_real_loader(shards):
    epochs = json.loads(run_python(LOADER, shards))
    assert [sorted(epoch) for epoch in epochs] == [list(range(COUNT))] * 6
    assert len({tuple(range(COUNT)), *map(tuple, epochs)}) == 7
