"""Turn many TFRecord shards into a folder of Parquet files on Dask, one task for each shard.

    python examples/dask_parquet.py 'data/train-*.tfrecord' train/
    python examples/dask_parquet.py 'data/drives-*' drives/ --type cars.Drive --schema drive.proto

Without --type, the records are Examples, and each feature is a column. A built-in type, such as
Event or serving.PredictionLog, needs no --schema.

It starts local workers, unless --scheduler names a cluster whose workers can see both places.
"""

from __future__ import annotations

import argparse
import functools
import glob
import os
from typing import Any

import pyarrow.parquet as pq
from distributed import Client

import tfnative as tfn
from tfnative import records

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


def common_features(client: Client, shards: list[str]) -> dict[str, Feature]:
    """All the parts need one schema, so every record is looked at first."""
    inferred = client.gather(client.map(records.infer_features, shards, limit=None))
    names = sorted({name for one in inferred for name in one})
    return {name: widest(name, [one.get(name) for one in inferred]) for name in names}


def message_class(name: str, schema: str | None) -> Any:
    if schema is not None:
        return tfn.schemas.load(schema).message_class(name)
    return functools.reduce(getattr, name.removeprefix("tensorflow.").split("."), tfn)


def convert(shard: str, target: str, contents: Any) -> int:
    """Runs on a worker, with one row group in memory. A task that dies leaves no part behind.

    `contents` is features or a class. A loaded class takes its schema along to the worker.
    """
    records.to_parquet(shard, target, contents)
    return int(pq.read_metadata(target).num_rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", help="a glob of shards")
    parser.add_argument("folder", help="a new or empty folder for the Parquet files")
    parser.add_argument("--scheduler", help="the address of a Dask scheduler")
    parser.add_argument("--type", help="the full name of the records' message type")
    parser.add_argument("--schema", help="the .proto file or descriptor set that has that type")
    arguments = parser.parse_args()

    if arguments.schema and not arguments.type:
        parser.error("--schema needs --type")
    try:
        cls = message_class(arguments.type, arguments.schema) if arguments.type else None
    except (AttributeError, LookupError, OSError, tfn.Error) as error:
        parser.error(f"cannot find the type {arguments.type}: {error}")
    shards = sorted(map(os.path.abspath, glob.glob(arguments.pattern)))
    if not shards:
        parser.error(f"no file matches {arguments.pattern}")
    os.makedirs(folder := os.path.abspath(arguments.folder), exist_ok=True)
    if glob.glob("*", root_dir=folder):
        parser.error(f"{folder} is not empty")
    targets = [os.path.join(folder, f"part-{index:05}.parquet") for index in range(len(shards))]

    local = {"n_workers": 2, "host": "127.0.0.1", "dashboard_address": None}
    with Client(arguments.scheduler, **({} if arguments.scheduler else local)) as client:
        contents = cls or common_features(client, shards)
        counts = client.gather(client.map(convert, shards, targets, contents=contents, pure=False))
    print(f"{sum(counts)} rows in {len(counts)} files")


if __name__ == "__main__":
    main()
