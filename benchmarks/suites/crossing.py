"""A message from C++ to a Python stage and back."""

from __future__ import annotations

import importlib.util
import shlex
import subprocess
import sysconfig
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import tfnative as tfn
from benchmarks.harness import Row
from benchmarks.peers import upb
from tfnative._core.install_dirs import build_settings
from tfnative.interop import from_handle, handle

Response = tfn.RunCallableResponse


def _compile_host() -> Any:
    settings = build_settings()
    flags = shlex.split(f"-std=c++17 -O2 -shared -fPIC {settings['cflags']} {settings['libs']}")
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "crossing_host.so")
        source, python = Path(__file__).with_suffix(".cc"), sysconfig.get_path("include")
        subprocess.run(["c++", source, f"-I{python}", "-o", library, *flags], check=True)
        spec = importlib.util.spec_from_file_location("crossing_host", library)
        assert spec is not None
        return importlib.util.module_from_spec(spec)


def rows() -> Iterator[Row]:
    host = _compile_host()
    upb_response = upb("RunCallableResponse")

    def our_stage(received: int) -> tuple[int, object]:
        response = from_handle(received, Response)
        assert response.fetch_size() == 1
        return handle(response), response  # the handle lasts as long as its message object

    def upb_stage(received: bytes) -> Any:
        response = upb_response.FromString(received)
        assert len(response.fetch) == 1
        return response.SerializeToString()

    sizes = {"1 KiB": (1 << 10, 1.0), "1 MiB": (1 << 20, None), "64 MiB": (64 << 20, 1 / 1000)}
    held = {name: Response(fetch=[np.ones(size, np.uint8)]) for name, (size, _) in sizes.items()}
    ours = {name: partial(host.by_pointer, handle(held[name]), our_stage) for name in sizes}
    for name, (_, target) in sizes.items():
        peer = partial(host.by_bytes, handle(held[name]), upb_stage)
        yield Row(f"C++ → Python → C++, {name}", ours[name], "upb", peer, at_most=target)
    yield Row(
        "C++ → Python → C++, 64 MiB against 1 KiB",
        ours["64 MiB"],
        "tfnative, 1 KiB",
        ours["1 KiB"],
        at_most=1.2,
        agree=lambda large, small: (large, small) == (64 << 20, 1 << 10),
    )
