"""URLs and fsspec's files. Only memory:// and file:// are used."""

import gzip
import io
import os
from pathlib import Path

import numpy as np
import pytest

import tfnative as tfn
from support import DATA, needs_module, run_python
from support.command import run
from support.records import EVENTS, framed
from tfnative import checkpoints, records

GRAPH = DATA / "cond_graph.pb"
needs_fsspec = needs_module("fsspec")


@pytest.fixture(params=["memory", "file"])
def root(request, tmp_path, monkeypatch):
    import fsspec

    monkeypatch.chdir(tmp_path)
    (tmp_path / "a b").mkdir()
    yield "memory://bucket" if request.param == "memory" else f"file://{tmp_path}/a b"
    if request.param == "memory":
        fsspec.filesystem("memory").rm("bucket", recursive=True)
    assert os.listdir(tmp_path) == ["a b"]


def stored(url):
    import fsspec

    with fsspec.open(url) as file:
        return file.read()


def names_in(url):
    import fsspec

    files, path = fsspec.core.url_to_fs(url)
    return sorted(map(os.path.basename, files.ls(path, detail=False)))


@needs_fsspec
def test_messages(root):
    import fsspec

    graph = tfn.load(GRAPH)
    tfn.save(graph, f"{root}/g.pbtxt.gz")
    assert gzip.decompress(stored(f"{root}/g.pbtxt.gz")).startswith(b"node {")
    tfn.save(graph, fsspec.open(f"{root}/g.json", "wb"))
    tfn.save(graph, fsspec.open(f"{root}/h.json.gz", "wb", compression="gzip"))
    for mode, name in ("wb", "i.json"), ("w", "j.json"):
        with fsspec.open(f"{root}/{name}", mode) as file:
            tfn.save(graph, file)
    tfn.save(graph, f"{root}/config", format="json")
    tfn.save(graph, f"{root}/config")
    assert {stored(f"{root}/{name}") for name in ("g.json", "i.json", "j.json", "config")} == {
        gzip.decompress(stored(f"{root}/h.json.gz"))
    }
    for name in names_in(root):
        url = f"{root}/{name}"
        assert tfn.load(url, mmap=True) == tfn.load(fsspec.open(url)) == graph
    tfn.save(model := tfn.load(DATA / "saved_model.pb"), f"{root}/model/")
    assert tfn.load(f"{root}/model") == model
    with pytest.raises(FileNotFoundError, match=r"none\.pb"):
        tfn.load(f"{root}/none.pb")
    with pytest.raises(ValueError, match="'wb'"):
        tfn.save(graph, fsspec.open(f"{root}/g.json"))


@needs_fsspec
def test_records(root):
    import fsspec

    for shard, given in enumerate(
        [f"{root}/0.tfrecord.gz", fsspec.open(f"{root}/1.tfrecord", "wb")]
    ):
        with records.Writer(given) as writer:
            writer.write_batch({"n": [shard]})
    fsspec.open(f"{root}/notes.txt", "w").open().close()
    for given in root, f"{root}/", f"{root}/*.tfrecord*", fsspec.open_files(f"{root}/*.tfrecord*"):
        assert next(records.batches(given, batch_size=9))["n"].tolist() == [0, 1]
    with fsspec.open(f"{root}/logs/train/{EVENTS.name}", "wb") as file:
        file.write(EVENTS.read_bytes())
    assert len(records.runs(f"{root}/logs")["train"]["loss"].steps) == 50
    with pytest.raises(tfn.RecordError, match=r"notes\.pb: record 0"):
        tfn.save(tfn.load(GRAPH), f"{root}/notes.pb")
        list(records.read(f"{root}/notes.pb"))


@needs_fsspec
def test_a_writer_replaces_whole_or_not_at_all(root):
    with records.Writer(url := f"{root}/f") as writer:
        writer.write(b"a")
        writer.flush()
        assert stored(url) == framed(b"a")
        writer.write(b"b")
    told = pytest.warns(RuntimeWarning, match=r"\.f\.partial")
    with told, pytest.raises(ZeroDivisionError), records.Writer(url) as writer:
        writer.write(b"c")
        writer.write(1 / 0)
    assert list(records.read(root)) == [b"a", b"b"] and names_in(root) == [".f.partial", "f"]
    assert stored(f"{root}/.f.partial") == framed(b"c")


@needs_fsspec
def test_pathlib_s_own_url(tmp_path):
    (path := tmp_path / "a b" / "é.pb").parent.mkdir()
    tfn.save(graph := tfn.load(GRAPH), path.as_uri())
    assert tfn.load(path) == tfn.load(path.as_uri()) == graph


ARRAYS = {"w": np.ones(1)}
REFUSING = [
    checkpoints.load,
    lambda url: checkpoints.save(url, ARRAYS),
    lambda url: checkpoints.update(url, ARRAYS),
    lambda url: checkpoints.export(url, ARRAYS),
    lambda url: records.from_parquet(url, "out"),
    records.Dataset,
    tfn.schemas.load,
]


@pytest.mark.parametrize("url", ["memory://bucket/m.npz", Path("memory://bucket/m.npz")], ids=str)
def test_every_other_call_refuses_one_by_name(url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for call in REFUSING:
        with pytest.raises(io.UnsupportedOperation, match=r"URL.*memory:/"):
            call(url)
    for words in (
        ["show", url],
        ["diff", GRAPH, url],
        ["convert", GRAPH, url],
        ["extract", GRAPH, url],
    ):
        assert "URL" in run(*words).err
    assert os.listdir(tmp_path) == []


def test_without_fsspec_the_error_names_the_extra():
    code = """
        import sys
        sys.modules["fsspec"] = None
        import tfnative
        try:
            tfnative.load("memory://g.pb")
        except ModuleNotFoundError as error:
            print(error)
    """
    assert "memory://g.pb: a URL needs the fsspec package" in run_python(code)
