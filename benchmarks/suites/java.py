"""The Java API: building shares a tensor, and reading copies nothing."""

from collections.abc import Iterator

import numpy as np

import tfnative as tfn
from benchmarks.harness import Row
from benchmarks.peers import upb
from tfnative.java import RunCallableResponse, TensorProto


def _sharing_rows() -> Iterator[Row]:
    array = np.arange(16 << 20, dtype=np.float32)
    response = RunCallableResponse.parseFrom(tfn.serialize(tfn.RunCallableResponse(fetch=[array])))
    names = {"response": response, "builder": response.toBuilder(), "array": array}
    for work, statement in {
        "build()": "builder.build()",
        "toBuilder()": "response.toBuilder()",
    }.items():
        yield Row(
            f"{work} with a 64 MiB tensor",
            statement,
            "copying the array",
            "array.copy()",
            at_most=0.01,
            agree=lambda ours, copy: np.array_equal(tfn.as_numpy(ours.getFetch(0)), copy),
            names=names,
        )
    yield Row(
        "getFetch(0).getTensorContent(), 64 MiB",
        "response.getFetch(0).getTensorContent()",
        "copying the array",
        "array.copy()",
        at_most=0.01,
        agree=lambda ours, copy: np.array_equal(np.frombuffer(ours, np.float32), copy),
        names=names,
    )


def _adding_rows() -> Iterator[Row]:
    tensor = TensorProto.newBuilder().addFloatVal(1).build()
    google_response = upb("RunCallableResponse")
    google_tensor = upb("TensorProto").FromString(tensor.toByteArray())

    def add(count: int) -> int:
        builder = RunCallableResponse.newBuilder()
        for _ in range(count):
            builder.addFetch(tensor)
        return builder.build().getFetchCount()

    def append(count: int) -> int:
        fetch = google_response().fetch
        for _ in range(count):
            fetch.append(google_tensor)
        return len(fetch)

    yield Row(
        "100,000 addFetch() calls, then build()",
        lambda: add(100_000),
        "tfnative, a tenth of the calls",
        lambda: add(10_000),
        at_most=13,
        agree=lambda ours, tenth: ours == 10 * tenth,
    )
    yield Row(
        "1,000 addFetch() calls, then build()", lambda: add(1000), "upb", lambda: append(1000)
    )


def rows() -> Iterator[Row]:
    yield from _sharing_rows()
    yield from _adding_rows()
