"""Compiling one C++ source for our typed classes, and for TensorFlow's generated ones."""

from __future__ import annotations

import ctypes
import importlib.util
import shlex
import subprocess
import tempfile
from pathlib import Path

from tfnative._core.install_dirs import build_settings

GENERATED = "generated classes"
COMPILER = ["c++", "-std=c++17", "-O2", "-DNDEBUG", "-w"]


def tensorflow_folder() -> Path | None:
    spec = importlib.util.find_spec("tensorflow")
    return Path(spec.origin).parent if spec and spec.origin else None


def header_flags(root: Path) -> tuple[list[str], list[str]]:
    """The flags that find our headers, and those that find TensorFlow's."""
    utf8 = root / "include/external/com_google_protobuf/third_party/utf8_range"
    return shlex.split(build_settings()["cflags"]), [f"-I{root}/include", f"-I{utf8}"]


def _library(source: Path, flags: list[str], path: Path) -> ctypes.CDLL:
    subprocess.run([*COMPILER, "-shared", "-fPIC", source, "-o", path, *flags], check=True)
    return ctypes.CDLL(str(path))


def both_libraries(source: Path, root: Path) -> tuple[ctypes.CDLL, ctypes.CDLL]:
    """The source compiled with OURS defined, and compiled for TensorFlow."""
    ours, theirs = header_flags(root)
    ours += ["-DOURS", *shlex.split(build_settings()["libs"])]
    theirs += [f"{root}/libtensorflow_framework.so.2", f"-Wl,-rpath,{root}"]
    with tempfile.TemporaryDirectory() as folder:
        return (
            _library(source, ours, Path(folder, f"our_{source.stem}.so")),
            _library(source, theirs, Path(folder, f"their_{source.stem}.so")),
        )
