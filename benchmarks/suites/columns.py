"""Messages of any type as columns."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import tfnative as tfn
from benchmarks.harness import Row
from benchmarks.peers import DATA, optional, test_support, upb
from benchmarks.suites.records import TENTH

# Shaped like a driving data set: proto2, with ten fields for each object at each time step.
SCENARIO = """syntax = "proto2";
message State {
  optional double x = 2; optional double y = 3; optional double z = 4;
  optional float length = 5; optional float width = 6; optional float height = 7;
  optional float heading = 8; optional float speed_x = 9; optional float speed_y = 10;
  optional bool valid = 11;
}
message Track {
  enum Kind { VEHICLE = 1; PEDESTRIAN = 2; CYCLIST = 3; }
  optional int32 id = 1; optional Kind kind = 2; repeated State states = 3;
}
message Scenario { optional string name = 1; repeated double times = 2; repeated Track tracks = 3; }
"""
LOG = """syntax = "proto3";
import "google/protobuf/timestamp.proto";
message Request {
  google.protobuf.Timestamp time = 1; string path = 2; int32 status = 3; int64 size = 4;
  float seconds = 5; repeated int64 items = 6; map<string, string> labels = 7;
}
"""
SCENARIOS, TRACKS, STEPS, REQUESTS = 32, 64, 91, 100_000


def scenarios(cls: Any) -> list[bytes]:
    random = np.random.default_rng(0)
    names = [field.name for field in cls().tracks.add().states.add().DESCRIPTOR.fields][:-1]

    def track(number: int) -> dict[str, Any]:
        numbers = random.normal(size=(STEPS, len(names))).tolist()
        states = [dict(zip(names, row, strict=True), valid=row[0] > -1) for row in numbers]
        return {"id": number, "kind": 1 + number % 3, "states": states}

    times = (np.arange(STEPS) / 10).tolist()
    return [
        cls(
            name=f"{number:016x}", times=times, tracks=map(track, range(TRACKS))
        ).SerializeToString()
        for number in range(SCENARIOS)
    ]


def requests(cls: Any) -> list[bytes]:
    return [
        cls(
            time={"seconds": 1_700_000_000 + number, "nanos": number * 997},
            path=f"/models/ranker/versions/{number % 17}:predict",
            status=200 if number % 50 else 503,
            size=number * 31,
            seconds=number % 1000 / 1000,
            items=range(number, number + number % 8),
            labels={"region": f"zone-{number % 5}", "client": f"app-{number % 1000}"},
        ).SerializeToString()
        for number in range(REQUESTS)
    ]


def ptars_for(cls: Any) -> Any:
    """Its conversion, with the 64-bit offsets that ours has; or None."""
    if not (ptars := optional("ptars")):
        return None
    config = ptars.PtarsConfig(use_large_string=True, use_large_binary=True, use_large_list=True)
    pool = ptars.HandlerPool([cls.DESCRIPTOR.file], config)
    return pool.get_for_message(cls.DESCRIPTOR).list_to_record_batch


def same_rows(ours: Any, theirs: Any) -> bool:
    """ptars leaves a map's entries in the order of the wire."""
    labels = [[dict(row) for row in side["labels"].to_pylist()] for side in (ours, theirs)]
    rest = [side.drop_columns("labels") for side in (ours, theirs)]
    return bool(labels[0] == labels[1] and rest[0].equals(rest[1]))


def scenario_rows() -> Iterator[Row]:
    ours, theirs = test_support("schemas").both(SCENARIO, "Scenario")
    data = scenarios(theirs)
    work = f"{SCENARIOS * TRACKS * STEPS:,} nested states"

    def same_column(found: list[Any], parsed: list[Any]) -> bool:
        wanted = [state.x for one in parsed for track in one.tracks for state in track.states]
        return np.array_equal(np.concatenate(found), wanted)

    yield Row(
        f"One column of {work}, from bytes",
        lambda: [tfn.column(one, "tracks.states.x", ours) for one in data],
        "upb, only parsing",
        lambda: [theirs.FromString(one) for one in data],
        0.6,
        same_column,
    )
    if by_ptars := ptars_for(theirs):
        convert = partial(tfn.to_arrow, data, ours)
        yield Row(f"{work} to Arrow", convert, "ptars", partial(by_ptars, data), 0.4)
        yield Row(
            f"Ten times {work} to Arrow",
            partial(tfn.to_arrow, data * 10, ours),
            TENTH,
            convert,
            12,
            lambda whole, tenth: whole.slice(9 * SCENARIOS).equals(tenth),
        )


def request_rows() -> Iterator[Row]:
    ours, theirs = test_support("schemas").both(LOG, "Request")
    if by_ptars := ptars_for(theirs):
        data = requests(theirs)
        work = f"{REQUESTS:,} small log messages with a map, to Arrow"
        yield Row(
            work,
            partial(tfn.to_arrow, data, ours),
            "ptars",
            partial(by_ptars, data),
            None,
            same_rows,
        )


def graph_rows() -> Iterator[Row]:
    data, theirs = (DATA / "graph.pb").read_bytes(), upb("GraphDef")
    yield Row(
        "Every node's op, from the graph's bytes",
        partial(tfn.column, data, "node.op", tfn.GraphDef),
        "upb",
        lambda: [node.op for node in theirs.FromString(data).node],
        0.2,
    )


def rows() -> Iterator[Row]:
    yield from scenario_rows()
    yield from request_rows()
    yield from graph_rows()
