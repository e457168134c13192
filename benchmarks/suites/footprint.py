"""Import time and memory over a long run."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Iterator

import numpy as np

import tfnative as tfn
from benchmarks.harness import Row
from benchmarks.peers import upb


def start_python(code: str) -> int:
    # With cached bytecode, as an installed package has.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    return subprocess.run([sys.executable, "-c", code], check=True, env=environment).returncode


def rows() -> Iterator[Row]:
    yield Row(
        "Start Python and `import tfnative` (target: 50 ms more than NumPy)",
        lambda: start_python("import tfnative"),
        "`import numpy`",
        lambda: start_python("import numpy"),
        rounds=21,
    )
    data = bytearray(tfn.serialize(tfn.RunCallableResponse(fetch=[np.ones(1 << 18, np.float32)])))

    def our_parses(count: int) -> int:
        response = tfn.RunCallableResponse()
        for _ in range(count):
            response.ParseFromString(data)  # a bytearray, so that each parse allocates
        return response.ByteSizeLong()

    def upb_parses(count: int) -> int:
        response = upb("RunCallableResponse")()
        for _ in range(count):
            response.ParseFromString(data)
        return int(response.ByteSize())

    yield Row(
        "10,000 parses of 1 MiB into one heap message (target: flat memory)",
        lambda: our_parses(10_000),
        "tfnative, 100 parses",
        lambda: our_parses(100),
        rounds=3,
    )
    yield Row(
        "200 parses of 1 MiB into one message",
        lambda: our_parses(200),
        "upb",
        lambda: upb_parses(200),
        rounds=3,
    )
