"""Typed C++, beside TensorFlow's generated classes."""

from __future__ import annotations

import ctypes
import importlib.util
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import Row
from tfnative._core.paths import build_settings

GENERATED = "generated classes"
COMPILER = ["c++", "-std=c++17", "-O2", "-DNDEBUG", "-w"]


def library(flags: list[str], path: Path) -> ctypes.CDLL:
    source = Path(__file__).with_suffix(".cc")
    subprocess.run([*COMPILER, "-shared", "-fPIC", source, "-o", path, *flags], check=True)
    return ctypes.CDLL(str(path))


def compile_including(header: str, flags: list[str]) -> None:
    command = [*COMPILER, "-c", "-xc++", "-", "-o", "/dev/null", *flags]
    subprocess.run(command, input=f"#include <{header}>\n", text=True, check=True)


def rows() -> Iterator[Row]:
    if (spec := importlib.util.find_spec("tensorflow")) is None or spec.origin is None:
        return
    root, settings = Path(spec.origin).parent, build_settings()
    our_headers = shlex.split(settings["cflags"])
    utf8 = root / "include/external/com_google_protobuf/third_party/utf8_range"
    their_headers = [f"-I{root}/include", f"-I{utf8}"]
    with tempfile.TemporaryDirectory() as folder:
        flags = ["-DOURS", *our_headers, *shlex.split(settings["libs"])]
        ours = library(flags, Path(folder, "ours.so"))
        flags = [*their_headers, f"{root}/libtensorflow_framework.so.2", f"-Wl,-rpath,{root}"]
        theirs = library(flags, Path(folder, "theirs.so"))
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
            1,
            rounds=3,
        )
