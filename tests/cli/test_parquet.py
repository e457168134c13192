import gzip
import importlib.util
import shutil

import numpy as np
import pytest

import tfnative as tfn
from support import DATA, needs_module, oracle, run_python
from support.command import on_terminal, run
from support.records import EVENTS, EXAMPLES, example, framed, sequence_example, unframed

pytestmark = needs_module("pyarrow")
if importlib.util.find_spec("pyarrow"):
    import pyarrow as pa
    import pyarrow.parquet as pq


def messages(path):
    return list(tfn.records.read(path, tfn.SequenceExample))


def refusal(*arguments):
    done = run("convert", *arguments)
    assert (done.status, done.raw, done.err.count("\n")) == (1, b"", 1), done.err
    return done.err


@pytest.fixture
def parquet(tmp_path):
    pq.write_table(pa.table({"x": [1, None], "y": ["a", "b"]}), tmp_path / "in.parquet")
    return tmp_path / "in.parquet"


ROWS = [example(x=[1], y=[b"a"]), example(y=[b"b"])]


@pytest.mark.parametrize("name", ["out.parquet", "OUT.PARQUET"])
def test_records_to_parquet_and_back(name, tmp_path):
    assert run("convert", DATA / "examples.tfrecord.gz", tmp_path / name) == (0, b"", "")
    assert pq.read_table(tmp_path / name).to_pydict() == (
        tfn.records.to_arrow(EXAMPLES).read_all().to_pydict()
    )
    assert run("convert", tmp_path / name, tmp_path / "back.gz") == (0, b"", "")
    assert len(unframed(gzip.decompress((tmp_path / "back.gz").read_bytes()))) == 200
    assert messages(tmp_path / "back.gz") == messages(EXAMPLES)


def test_late_features_and_feature_lists_survive(tmp_path):
    (shards := tmp_path / "shards").mkdir()
    (shards / "part-0").write_bytes(framed(example(x=[1])) * 1500)
    last = sequence_example(example(x=int, late=[b"a"]), steps=[[1], [2]], words=[[b"a"], bytes])
    (shards / "part-1").write_bytes(framed(last))
    (shards / "notes.txt").write_text("not records")
    assert run("convert", shards, tmp_path / "all.parquet").status == 0
    assert run("convert", tmp_path / "all.parquet", tmp_path / "back").status == 0
    assert messages(tmp_path / "back") == messages(shards)


def test_events_become_nested_rows(tmp_path):
    assert run("convert", EVENTS, tmp_path / "out.parquet") == (0, b"", "")
    events = list(map(oracle.pb2("Event").FromString, unframed(EVENTS.read_bytes())))
    rows = pq.read_table(tmp_path / "out.parquet").to_pylist()
    assert [row["step"] for row in rows] == [event.step for event in events]
    assert rows[-1]["summary"]["value"][0]["tag"] == events[-1].summary.value[0].tag
    assert "tensorflow.Event messages" in refusal(tmp_path / "out.parquet", tmp_path / "back")


def test_through_pipes():
    there = run("convert", "-", "--to", "parquet", stdin=framed(*ROWS))
    assert run("convert", "-", stdin=there.raw).raw == framed(*ROWS)


def test_a_folder_of_parts(parquet, tmp_path):
    (parts := tmp_path / "parts").mkdir()
    for name in "part.0.parquet", "000001_0", "_common_metadata", "._part.0.parquet":
        shutil.copy(parquet, parts / name)
    (parts / "_SUCCESS").touch()
    (parts / "README.md").write_text("PARts")
    assert run("convert", parts).raw == framed(*ROWS, *ROWS)


def test_a_wrong_request_is_refused_and_overwrites_nothing(parquet, tmp_path):
    before = parquet.read_bytes()
    (plain := tmp_path / "part-1").write_bytes(before)
    for output in parquet, plain, tmp_path / "out.json":
        assert "becomes a record file" in refusal(parquet, output)
    assert "only record files" in refusal(DATA / "graph.pb", "--to", "parquet")
    assert "for one message" in refusal(parquet, "--json")
    assert "for one message" in refusal(EXAMPLES, parquet, "--align", "64")
    assert "not an Example" in refusal(EVENTS, parquet, "--type", "Example")
    assert "no other type" in refusal(parquet, tmp_path / "out", "--type", "Event")
    (tmp_path / "blank").write_bytes(framed(b""))
    assert "needs a column" in refusal(tmp_path / "blank", parquet)
    (tmp_path / "cut").write_bytes(EXAMPLES.read_bytes()[:-1])
    assert "record 199" in refusal(tmp_path / "cut", parquet)
    assert parquet.read_bytes() == plain.read_bytes() == before


def test_bad_parquet_leaves_the_old_output(parquet, tmp_path):
    (output := tmp_path / "out").write_bytes(framed(b"old"))
    parquet.write_bytes(parquet.read_bytes()[:-9])
    assert "in.parquet: cannot be read as Parquet" in refusal(parquet, output)
    pq.write_table(pa.table({"n": pa.array([1, 2**63], pa.uint64())}), parquet, row_group_size=1)
    assert "the column 'n'" in refusal(parquet, output)
    assert output.read_bytes() == framed(b"old")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.parquet", "out"]


@pytest.mark.linux
def test_a_full_disk(parquet):
    assert "/dev/full: No space left" in refusal(parquet, "/dev/full")
    assert "/dev/full: No space left" in refusal(EXAMPLES, "/dev/full", "--to", "parquet")


def test_a_terminal_gets_no_binary(parquet):
    with on_terminal("convert", parquet) as (_, read):
        assert b"not for a terminal" in read()


def test_show(parquet):
    assert run("show", parquet).rows[1:] == ["column type", "x int64", "y string"]


PEAK = """
    import re, sys
    from tfnative._cli import main

    assert main(["convert", *sys.argv[1:]]) == 0
    print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


@pytest.mark.linux
@pytest.mark.no_asan("it holds freed memory back")
def test_memory_does_not_grow_with_the_file(tmp_path):
    peaks = []
    for mebibytes in 100, 500:
        random = np.random.default_rng(0)
        with tfn.records.Writer(tmp_path / "in") as writer:
            for _ in range(mebibytes):
                writer.write_batch({"x": [random.bytes(1024) for _ in range(1024)]})
        there = run_python(PEAK, tmp_path / "in", tmp_path / "in.parquet")
        peaks.append([int(there), int(run_python(PEAK, tmp_path / "in.parquet", "/dev/null"))])
    for path in tmp_path.iterdir():
        path.unlink()
    assert (np.diff(peaks, axis=0) < 100 * 1024).all(), peaks


def test_without_pyarrow_the_error_names_the_extra(tmp_path):
    code = """
        import sys
        sys.modules["pyarrow"], sys.stderr = None, sys.stdout
        from tfnative._cli import main

        assert main(["convert", *sys.argv[1:]]) == 1
    """
    assert "`arrow` extra" in run_python(code, EXAMPLES, tmp_path / "out.parquet")
