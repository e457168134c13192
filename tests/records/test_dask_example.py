import json
import shutil
import statistics
import subprocess
import sys

from support import DATA, ROOT, needs_module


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
