"""What several test modules share."""

import importlib.util
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests" / "data"
SHARED = ROOT.parent / "shared"


def needs(available, what):
    """Skip without `what`, except where TFNATIVE_TEST_ALL says that everything is installed."""
    skip = not available and not os.environ.get("TFNATIVE_TEST_ALL")
    return pytest.mark.skipif(skip, reason=f"needs {what}")


def needs_module(name):
    return needs(importlib.util.find_spec(name) is not None, f"the {name} package")


needs_shared = needs(SHARED.is_dir(), "the ../shared folder")
needs_tensorflow = needs_module("tensorflow")


def address_of(buffer):
    array = buffer if isinstance(buffer, np.ndarray) else np.frombuffer(buffer, np.uint8)
    return array.__array_interface__["data"][0]


def lies_within(array, buffer):
    return 0 <= address_of(array) - address_of(buffer) <= memoryview(buffer).nbytes - array.nbytes


def run_python(code, *arguments, timeout=600):
    """Run code in a new interpreter, and return what it printed."""
    command = [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=timeout, check=False)
    assert done.returncode == 0, f"exit status {done.returncode}\n{done.stderr[-4000:]}"
    return done.stdout
