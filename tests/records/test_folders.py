"""Folders as training jobs leave them."""

import pytest

import tfnative as tfn
from support.command import run
from support.records import EVENTS, example, flipped, framed
from tfnative import records

ROW = example(x=[1])
BESIDE = {
    "hparams.yaml": b"rate: 0.1\n",
    "dataset_info.json": b'{"name": "rows"}',
    "rows.tfrecord-00000-of-00002_index.json": b"{}",
    "checkpoint": b'model_checkpoint_path: "ckpt-1"\n',
    "ckpt-1.data-00000-of-00001": bytes(range(200)),
    "ckpt-1.index": bytes(range(100)),
    "README.md": b"# Rows\n",
    "_SUCCESS": b"",
    ".DS_Store": b"\0\0\0\1Bud1",
    "plugins/profile/trace.json": b"{}",
}
SHARDS = {f"rows.tfrecord-0000{n}-of-00002": framed(ROW, ROW) for n in range(2)}


def fill(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def test_other_files_are_passed_over(tmp_path):
    fill(tmp_path, BESIDE | SHARDS)
    assert list(records.read(tmp_path)) == [ROW] * 4
    assert [batch["x"].size for batch in records.batches(tmp_path, batch_size=9)] == [4]
    shown = run("show", tmp_path, "--json").json
    assert (shown["files"], shown["records"], list(shown["features"])) == (2, 4, ["x"])


def test_a_run_folder_gives_its_events(tmp_path):
    fill(tmp_path, BESIDE | SHARDS | {"events.out.tfevents.1.host": EVENTS.read_bytes()})
    tags = list(records.scalars(EVENTS))
    assert tags and list(records.scalars(tmp_path)) == tags
    assert set(tags) <= set(run("show", tmp_path, "--json").json["tags"])


@pytest.mark.parametrize("name", ["rows.tfrecord-00002-of-00002", "odd name"])
@pytest.mark.parametrize("position", [0, 9, 14])
def test_a_damaged_file_among_them_is_reported(name, position, tmp_path):
    fill(tmp_path, BESIDE | SHARDS | {name: flipped(framed(ROW, ROW), position)})
    with pytest.raises(tfn.RecordError, match=name):
        list(records.read(tmp_path))
    done = run("show", tmp_path)
    assert done.status == 1 and name in done.out + done.err


@pytest.mark.parametrize("top", [{}, {"_SUCCESS": b""}, {"metadata.json": b"{}"}])
def test_shards_that_lie_deeper_are_named(top, tmp_path):
    fill(tmp_path, top | {"day=1/part-00000": framed(ROW)})
    with pytest.raises(FileNotFoundError, match=r"lie deeper, such as .*day=1"):
        list(records.read(tmp_path))
    assert list(records.read(tmp_path / "**")) == [ROW]


def test_a_folder_with_no_records_is_not_an_empty_data_set(tmp_path):
    with pytest.raises(FileNotFoundError, match="no record files"):
        list(records.read(fill(tmp_path, BESIDE)))
