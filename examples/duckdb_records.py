"""Query nested records with DuckDB, straight from their files.

    python examples/duckdb_records.py drives.tfrecord

It writes a few drives there first, unless the file exists. Only the three columns that the query
needs are built, and no message is.
"""

from __future__ import annotations

import argparse
import os
from typing import Any

import duckdb

import tfnative as tfn
from tfnative import records

SCHEMA = """
syntax = "proto3";
package cars;

message State { float x = 1; float y = 2; float speed = 3; }
message Track { string kind = 1; repeated State states = 2; }
message Drive { string city = 1; repeated Track tracks = 2; bytes lidar = 3; }
"""

QUERY = """
with tracks as (select city, unnest(tracks) as track from drives),
     states as (select city, track.kind as kind, unnest(track.states) as state from tracks)
select city, kind, count(*), max(state.speed) from states group by all order by all
"""


def write_sample(path: str, drive_class: Any) -> None:
    with records.Writer(path) as writer:
        for number in range(100):
            tracks = [
                {"kind": kind, "states": [{"x": step, "speed": pace * step} for step in range(10)]}
                for kind, pace in (("car", 1 + number % 2), ("cyclist", 0.5))
            ]
            city = "Phoenix" if number % 2 else "Austin"
            writer.write(drive_class(city=city, tracks=tracks, lidar=bytes(1000)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", help="a record file of drives")
    path = parser.parse_args().path

    drive_class = tfn.schemas.loads(SCHEMA).message_class("cars.Drive")
    if not os.path.exists(path):
        write_sample(path, drive_class)

    columns = ["city", "tracks.kind", "tracks.states.speed"]
    with duckdb.connect() as database:
        # A reader is used up by one query. For several, keep its read_all() or write Parquet.
        database.register("drives", records.to_arrow(path, drive_class, columns=columns))
        for city, kind, count, fastest in database.sql(QUERY).fetchall():
            print(f"{city}, {kind}: {count} states, at up to {fastest:g} m/s")


if __name__ == "__main__":
    main()
