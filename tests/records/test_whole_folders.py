"""A folder is read whole, once, or raises. Other writers' files and other types are told apart."""

import io
import os
import pickle
import re

import cramjam
import pytest

import tfnative as tfn
from support import DATA, SHARED, in_a_fork, needs_module, needs_shared
from support.command import run
from support.records import EVENTS, EXAMPLES, framed
from tfnative import records

SHARDS = [f"d.tfrecord-0000{n}-of-00003" for n in range(3)]


def fill(folder, *names):
    for name in names:
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(framed(name.encode()))
    return folder


def names_read(path):
    return [record.decode() for record in records.read(path)]


@pytest.mark.parametrize(
    "suffix",
    [
        ".bak",
        ".BAK",
        ".tmp",
        "~",
        ".old",
        ".part",
        ".spec",
        ".tfindex",
        "_.gstmp",
        ".bak-20240101",
        ".orig.1",
        ".tmp-12ab",
        ".tempstate12",
    ],
)
def test_leftovers_are_not_shards(tmp_path, suffix):
    fill(tmp_path, *SHARDS, SHARDS[0] + suffix, "events.out.tfevents.1", "_temporary/0.tfrecord")
    (tmp_path / "latest.tfrecord").symlink_to(SHARDS[2])
    assert names_read(tmp_path) == SHARDS
    assert SHARDS[0] + suffix in names_read(f"{tmp_path}/d.*")


@pytest.mark.parametrize(
    ("names", "words", "choices"),
    [
        ([SHARDS[0], SHARDS[2]], "Shard 1 of 3 is missing", [[0, 1]]),
        (SHARDS[:2], "Shard 2 of 3 is missing", [[0, 1]]),
        (["p-1-of-3", "p-3-of-3"], "Shard 2 of 3 is missing", [[0, 1]]),
        (["Test.tfrecord", "train.tfrecord"], "several splits", [[0], [1]]),
        (["a-train-0-of-2", "a-train-1-of-2", "a-val-0-of-1"], "several splits", [[0, 1], [2]]),
        (["p-0-of-1", "p-0-of-2", "p-1-of-2"], "several runs", [[0], [1, 2]]),
        (["a (1).tfrecord", "a.tfrecord"], "one file twice", [[0], [1]]),
        (["a.tfrecord", "a.tfrecord.1"], "one file twice", [[0], [1]]),
        (["train-0", "train-10", "test-0"], "several splits", [[2], [0, 1]]),
        (
            ["a_train.tfrecord", "trainset_b.tfrecord", "z_test.tfrecord"],
            "several splits",
            [[0, 1], [2]],
        ),
        (["a.tfrecord", "a.tfrecord.gz"], "one file twice", [[0], [1]]),
    ],
)
def test_the_error_gives_the_patterns_that_read_each_part(tmp_path, names, words, choices):
    folder = fill(tmp_path / "set [1]", *names, names[0] + ".bak")
    for read in records.read, records.Dataset:
        with pytest.raises(OSError, match=words) as caught:
            read(folder)
    patterns = re.split(r"pattern(?:, such as)? ", caught.value.strerror)[1].split(" or ")
    assert list(map(names_read, patterns)) == [[names[n] for n in one] for one in choices]
    assert names_read([folder / name for name in names]) == names
    assert words in run("convert", folder, tmp_path / "out").err
    assert run("convert", patterns[0], tmp_path / "out").status == 0


def test_tensorflow_datasets_own_splits_and_shards_that_lie_deeper(tmp_path):
    names = ["d-extra.tfrecord-00000-of-00001", "d-main.tfrecord-00000-of-00001"]
    assert names_read(fill(tmp_path, *names)) == names
    (tmp_path / "dataset_info.json").write_text("{}")
    with pytest.raises(OSError, match=r"several splits.*d-extra"):
        records.read(tmp_path)
    with pytest.raises(OSError, match=r"subfolders too.*late/1\.tfrecord"):
        records.read(fill(tmp_path / "nested", "0.tfrecord", "late/1.tfrecord"))
    assert names_read(fill(tmp_path / "ones", "p-1-of-2", "p-2-of-2")) == ["p-1-of-2", "p-2-of-2"]


@pytest.mark.parametrize("name", ["d", "d/**", "d/*/*.tfrecord", "d/*/0.tfrecord", "d/tue"])
def test_a_folder_that_cannot_be_listed(tmp_path, name):
    fill(tmp_path, "d/0.tfrecord", "d/mon/x", "d/tue/0.tfrecord")

    def read():
        os.chdir(tmp_path)
        tmp_path.chmod(0o755)
        os.chmod("d/tue", 0)
        if os.geteuid() == 0:
            os.seteuid(65534)
        return names_read(name)

    outcome = in_a_fork(read)
    (tmp_path / "d" / "tue").chmod(0o755)
    assert outcome.startswith("PermissionError") and "d/tue" in outcome


@needs_shared
def test_public_files_of_other_writers():
    formats = SHARED / "public" / "formats"
    assert len(list(records.read(formats / "agents"))) == 18
    with pytest.raises(tfn.RecordError, match="ArrayRecord"):
        list(records.read(formats / "digits.array_record-00000-of-00002"))


def test_hadoop_s_snappy_with_a_large_first_record_and_an_empty_part(tmp_path):
    def run_of(data):
        parts = (data[at : at + 218_422] for at in range(0, len(data), 218_422))
        blocks = (bytes(cramjam.snappy.compress_raw(part)) for part in parts)
        return len(data).to_bytes(4, "big") + b"".join(
            len(b).to_bytes(4, "big") + b for b in blocks
        )

    plain = framed(image := bytes(range(256)) * 1200)
    (tmp_path / "part-0.snappy").write_bytes(run_of(b""))
    pieces = plain[:12], plain[12:-4], plain[-4:], b""
    (tmp_path / "part-1.snappy").write_bytes(b"".join(map(run_of, pieces)))
    (tmp_path / "part-2.snappy").write_bytes(run_of(b"") + b"\0\0\0\1\0")
    assert list(records.read(tmp_path)) == [image]


@pytest.mark.parametrize("on_error", ["raise", "skip"])
def test_records_of_another_type(on_error):
    for path, cls in (
        (EVENTS, tfn.Example),
        (EXAMPLES, tfn.Event),
        (EXAMPLES, tfn.NodeDef),
        (EXAMPLES, tfn.Features),
    ):
        with pytest.raises(tfn.RecordError, match=r"record 0.*(type asked for|cannot parse)"):
            list(records.read([path], cls, on_error=on_error))
        assert run("show", path, "--type", cls.__name__).status == 1


def test_a_valid_message_is_never_refused():
    known = tfn.serialize(tfn.Event(step=1))
    for data in framed(b"", b""), framed(known + b"\xf8\x01\x05"), framed(b"\xf8\x01\x05", known):
        assert list(records.read(io.BytesIO(data), tfn.Event))
    assert len(list(records.read(EXAMPLES, tfn.SequenceExample))) == 200
    graph = tfn.load(DATA / "graph.pb")
    for message in graph, graph.node(0), tfn.TensorProto(dtype=tfn.DT_HALF, half_val=[1]):
        (found,) = records.read(io.BytesIO(framed(tfn.serialize(message))), type(message))
        assert found == message


def log(path, start, stop, value, starts=1):
    path.parent.mkdir(exist_ok=True)
    with records.Writer(path) as writer:
        writer.write(tfn.Event(wall_time=value, file_version="brain.Event:2"))
        for _ in range(starts):
            writer.write(tfn.Event(step=start, session_log={"status": "START"}))
        for step in range(start, stop):
            summary = {"value": [{"tag": f"t{step % 2}", "simple_value": value}]}
            writer.write(tfn.Event(wall_time=value, step=step, summary=summary))
            writer.write(tfn.Event(step=0, session_log={"status": "CHECKPOINT"}))


@needs_module("tensorboard")
@pytest.mark.parametrize("restarts", [[(5, 8)], [(7, 20), (0, 1)], [(10, 12), (3, 3)]])
def test_a_restart_gives_what_tensorboard_shows(tmp_path, restarts):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    for number, (start, stop) in enumerate([(0, 10), *restarts], 1):
        log(tmp_path / "run" / f"events.out.tfevents.{number}", start, stop, number)
    theirs = EventAccumulator(str(tmp_path / "run")).Reload()
    shown = {tag: [(p.step, p.value) for p in theirs.Scalars(tag)] for tag in ("t0", "t1")}
    ours = {
        tag: list(zip(s.steps, s.values, strict=True))
        for tag, s in records.scalars(tmp_path / "run").items()
    }
    assert ours == {tag: points for tag, points in shown.items() if points}
    log(tmp_path / "zeta" / "events.out.tfevents.9", 0, 0, 9, starts=2)
    assert len(records.scalars(f"{tmp_path}/*/events*")["t0"].steps) == len(shown["t0"])


@pytest.mark.linux
def test_many_datasets_do_not_use_up_the_mappings(tmp_path, monkeypatch):
    monkeypatch.setattr("tfnative.records._index._MOST_MAPPED", 50)
    for shard in range(20):
        with records.Writer(tmp_path / f"{shard:02}.tfrecord") as writer:
            writer.write_batch({"n": [shard]})

    def mappings():
        with open("/proc/self/maps") as maps:
            return maps.read().count(str(tmp_path))

    stream = pickle.dumps(records.Dataset(tmp_path))
    for _ in range(2):
        kept = [pickle.loads(stream) for _ in range(9)]
        assert 0 < mappings() <= 50 and all(one[:]["n"].tolist() == [*range(20)] for one in kept)
        del kept


def test_no_pattern_is_offered_that_would_read_a_copy_too(tmp_path):
    with pytest.raises(OSError, match=r"a list of .*a\.tfrecord, .*b\.tfrecord"):
        records.read(fill(tmp_path / "d", "a.tfrecord", "b.tfrecord", "a (1).tfrecord"))
    names = ["sensor_humidity", "sensor_temp"]
    assert names_read(fill(tmp_path / "e", *names)) == names
