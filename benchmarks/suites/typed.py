"""Typed C++, beside TensorFlow's generated classes."""

from __future__ import annotations

import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.generated import (
    COMPILER,
    GENERATED,
    both_libraries,
    header_flags,
    tensorflow_folder,
)
from benchmarks.harness import Row


def compile_including(header: str, flags: list[str]) -> None:
    command = [*COMPILER, "-c", "-xc++", "-", "-o", "/dev/null", *flags]
    subprocess.run(command, input=f"#include <{header}>\n", text=True, check=True)


def rows() -> Iterator[Row]:
    if (root := tensorflow_folder()) is None:
        return
    our_headers, their_headers = header_flags(root)
    ours, theirs = both_libraries(Path(__file__).with_suffix(".cc"), root)
    work = "Build a 20-node `StepStats`, 1,000 times"
    yield Row(work, partial(ours.build, 1000), GENERATED, partial(theirs.build, 1000), 3)
    for name in "get", "set":
        work, typed = f"{name.title()} an integer, a million times", partial(ours[name], 10**6)
        by_name = partial(ours[f"{name}_by_name"], 10**6)
        yield Row(work, typed, "tfnative, by the field's name", by_name, 1 / 3)
        yield Row(work, typed, GENERATED, partial(theirs[name], 10**6))
    for name in "framework/versions", "framework/graph", "protobuf/master":
        stem = f"tensorflow/core/{name}"
        yield Row(
            f"Compile the header of `{name.partition('/')[2]}.proto`",
            partial(compile_including, f"tfnative/typed/{stem}.hpp", our_headers),
            "its `.pb.h`",
            partial(compile_including, f"{stem}.pb.h", their_headers),
            0.5,
            rounds=3,
        )
