"""Turn many TFRecord shards into a folder of Parquet files on Dask, one task for each shard.

    python examples/dask_parquet.py 'data/train-*.tfrecord' train/

It starts local workers, unless --scheduler names a cluster whose workers can see both places.
"""

from __future__ import annotations

import argparse
import glob
import os

import pyarrow as pa
import pyarrow.parquet as pq
from distributed import Client

from tfnative import records

ROW_GROUP_SIZE = 32 << 20

Feature = records.Dense | records.Ragged | records.FeatureList


def widest(name: str, forms: list[Feature | None]) -> Feature:
    """The one form that reads a feature in every shard, where None is a shard that lacks it."""
    known = [form for form in forms if form is not None]
    if len({(form.dtype, isinstance(form, records.FeatureList)) for form in known}) > 1:
        raise SystemExit(f"the shards disagree on {name!r}: {set(known)}")
    first = known[0]
    if isinstance(first, records.FeatureList):
        return first if len(set(known)) == 1 else records.FeatureList(records.Ragged(first.dtype))
    return first if len(set(forms)) == 1 else records.Ragged(first.dtype)


def convert(shard: str, target: str, features: dict[str, Feature]) -> int:
    """Runs on a worker, with one row group in memory. A task that dies leaves no part behind."""
    unfinished = os.path.join(os.path.dirname(target), f".{os.path.basename(target)}")
    reader, held, size = records.to_arrow(shard, features), [], 0
    with pq.ParquetWriter(unfinished, reader.schema) as writer:
        for batch in reader:
            held.append(batch)
            if (size := size + batch.nbytes) >= ROW_GROUP_SIZE:
                writer.write_table(pa.Table.from_batches(held))
                held, size = [], 0
        writer.write_table(pa.Table.from_batches(held, reader.schema))
    os.replace(unfinished, target)
    return pq.read_metadata(target).num_rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", help="a glob of shards")
    parser.add_argument("folder", help="a new or empty folder for the Parquet files")
    parser.add_argument("--scheduler", help="the address of a Dask scheduler")
    arguments = parser.parse_args()

    shards = sorted(map(os.path.abspath, glob.glob(arguments.pattern)))
    if not shards:
        parser.error(f"no file matches {arguments.pattern}")
    os.makedirs(folder := os.path.abspath(arguments.folder), exist_ok=True)
    if glob.glob("*", root_dir=folder):
        parser.error(f"{folder} is not empty")
    targets = [os.path.join(folder, f"part-{index:05}.parquet") for index in range(len(shards))]

    local = {"n_workers": 2, "host": "127.0.0.1", "dashboard_address": None}
    with Client(arguments.scheduler, **({} if arguments.scheduler else local)) as client:
        # All the parts need one schema, so every record is looked at first.
        inferred = client.gather(client.map(records.infer_features, shards, limit=None))
        names = sorted({name for one in inferred for name in one})
        features = {name: widest(name, [one.get(name) for one in inferred]) for name in names}
        counts = client.gather(client.map(convert, shards, targets, features=features))
    print(f"{sum(counts)} rows in {len(counts)} files")


if __name__ == "__main__":
    main()
