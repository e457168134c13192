"""What several test modules share."""

import importlib.util
import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests" / "data"
SHARED = ROOT.parent / "shared"
UNDER_ASAN = "libasan" in os.environ.get("LD_PRELOAD", "")
# The environment for tools: under a preloaded ASan, a compiler or a JVM fails.
PLAIN = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}


def needs(available, what):
    """Skip without `what`, except where TFNATIVE_TEST_ALL says that everything is installed."""
    skip = not available and not os.environ.get("TFNATIVE_TEST_ALL")
    return pytest.mark.skipif(skip, reason=f"needs {what}")


def needs_module(name):
    return needs(importlib.util.find_spec(name) is not None, f"the {name} package")


# No installation brings this folder, so TFNATIVE_TEST_ALL does not ask for it.
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the ../shared folder")
needs_tensorflow = needs_module("tensorflow")


def address_of(buffer):
    array = buffer if isinstance(buffer, np.ndarray) else np.frombuffer(buffer, np.uint8)
    return array.__array_interface__["data"][0]


def lies_within(array, buffer):
    return 0 <= address_of(array) - address_of(buffer) <= memoryview(buffer).nbytes - array.nbytes


def _python(arguments, timeout, **options):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=timeout, check=False, **options
    )
    assert done.returncode == 0, f"exit status {done.returncode}\n{done.stderr[-4000:]}"
    return done.stdout


def run_python(code, *arguments, timeout=600):
    """Run code in a new interpreter, and return what it printed."""
    return _python(["-c", textwrap.dedent(code), *arguments], timeout)


def run_module(name, *arguments, **variables):
    """The same for a module of this package."""
    options = {"cwd": ROOT / "tests", "env": {**os.environ, **variables}}
    return _python(["-m", f"support.{name}", *arguments], 1800, **options)


def in_a_fork(call):
    """The text that a call returns, its exception, or how its process ended."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(300)  # a deadlock fails its test, and the run goes on
        try:
            outcome = call()
        except BaseException as error:
            outcome = f"{type(error).__name__}: {error}"
        os.write(writer, str(outcome).encode()[:2000])
        os._exit(0)
    os.close(writer)
    with open(reader, errors="replace") as pipe:
        outcome = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return outcome if status == 0 else f"the process ended with status {status}"
