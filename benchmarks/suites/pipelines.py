"""A C++ pipeline's warm loop, beside TensorFlow's generated classes."""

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
from benchmarks.suites.typed import COMPILER, GENERATED
from tfnative._core.paths import build_settings


def library(*flags: str) -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        source, path = Path(__file__).with_suffix(".cc"), f"{folder}/refill.so"
        subprocess.run([*COMPILER, "-shared", "-fPIC", source, "-o", path, *flags], check=True)
        return ctypes.CDLL(path)


def rows() -> Iterator[Row]:
    if (spec := importlib.util.find_spec("tensorflow")) is None or spec.origin is None:
        return
    root, settings = Path(spec.origin).parent, build_settings()
    ours = library("-DOURS", *shlex.split(f"{settings['cflags']} {settings['libs']}"))
    utf8 = root / "include/external/com_google_protobuf/third_party/utf8_range"
    linked = f"{root}/libtensorflow_framework.so.2", f"-Wl,-rpath,{root}"
    theirs = library(f"-I{root}/include", f"-I{utf8}", *linked)
    for size, columns in ("4 KiB", 512), ("1 MiB", 1 << 17):
        yield Row(
            f"Refill a {size} tensor, take its span and serialize it into a buffer, 100 times",
            partial(ours.refill, 100, columns),
            GENERATED,
            partial(theirs.refill, 100, columns),
        )
