"""Summarize the numeric features of many TFRecord shards on Dask, one task for each shard.

    python examples/dask_shards.py 'data/train-*.tfrecord'

It starts local workers, unless --scheduler names a cluster whose workers can see the files.
"""

from __future__ import annotations

import argparse
import glob
from collections import Counter
from collections.abc import Mapping

from distributed import Client

from tfnative import records

Totals = Counter[tuple[str, str]]


def summarize(shard: str, features: Mapping[str, records.Dense | records.Ragged]) -> Totals:
    """Runs on a worker. One batch is in memory at a time, and only the totals travel back."""
    totals: Totals = Counter()
    for batch in records.batches(shard, features, batch_size=4096):
        for name, column in batch.items():
            values = column.values if isinstance(column, records.RaggedArray) else column
            totals[name, "count"] += values.size
            totals[name, "sum"] += values.sum(dtype="float64")
    return totals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", help="a glob of shards")
    parser.add_argument("--scheduler", help="the address of a Dask scheduler")
    arguments = parser.parse_args()

    # Inferring once, here, gives every shard the same columns.
    inferred = records.infer_features(arguments.pattern)
    features = {name: feature for name, feature in inferred.items() if feature.dtype != object}
    shards = sorted(glob.glob(arguments.pattern))

    local = {} if arguments.scheduler else {"n_workers": 2, "dashboard_address": None}
    totals: Totals = Counter()
    with Client(arguments.scheduler, **local) as client:
        for part in client.gather(client.map(summarize, shards, features=features)):
            totals.update(part)
    for name in features:
        count = totals[name, "count"]
        print(f"{name}: {count} values, mean {totals[name, 'sum'] / max(count, 1):.4f}")


if __name__ == "__main__":
    main()
