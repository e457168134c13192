import json
import shutil
import statistics
import subprocess
import sys

import pytest

from support import DATA, ROOT, needs_module
from support.records import example, framed


@pytest.mark.ecosystem
@needs_module("distributed")
def test_the_example_reads_every_shard(tmp_path):
    for index, suffix in enumerate(["", ".gz", ".zz"] * 4):
        shutil.copy(DATA / f"examples.tfrecord{suffix}", tmp_path / f"shard-{index:05}")
    command = [sys.executable, ROOT / "examples" / "dask_shards.py", f"{tmp_path}/shard-*"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stderr
    rows = json.loads((DATA / "expected.json").read_text())["examples.tfrecord"]["tokens"]
    tokens = [token for row in rows for token in row]
    assert f"tokens: {12 * len(tokens)} values, mean {statistics.mean(tokens):.4f}\n" in done.stdout
    assert "label: 2400 values" in done.stdout


@pytest.mark.ecosystem
@needs_module("distributed")
@needs_module("pyarrow")
def test_shards_become_parquet_with_one_schema_on_a_cluster(tmp_path):
    import pyarrow.parquet as pq

    for index, suffix in enumerate(["", ".gz", ".zz"] * 4):
        shutil.copy(DATA / f"examples.tfrecord{suffix}", tmp_path / f"shard-{index:05}")
    (tmp_path / "shard-00012").write_bytes(framed(example(label=[1, 2], late=[b"a"])))
    (tmp_path / "shard-00013").touch()
    command = [sys.executable, ROOT / "examples" / "dask_parquet.py", "shard-*", "out"]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, timeout=300, check=False
    )
    assert (done.returncode, done.stdout) == (0, "2401 rows in 14 files\n"), done.stderr
    table = pq.read_table(tmp_path / "out").to_pydict()
    rows = json.loads((DATA / "expected.json").read_text())["examples.tfrecord"]["tokens"]
    assert table["tokens"] == [*rows * 12, None]
    assert (table["label"][-1], table["late"][-2:]) == ([1, 2], [None, [b"a"]])
