import ctypes
import gc
import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import tfnative as tfn
from support import UNDER_ASAN
from tfnative._core import abi, lib

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def another_thread_runs():
    for task in Path("/proc/self/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):  # the thread has just ended
            state = (task / "stat").read_text().rpartition(")")[2].split()[0]
            if state != "S" and int(task.name) != threading.get_native_id():
                return True
    return False


def let_other_threads_settle():
    for _ in range(100):
        time.sleep(0.001)
        if not another_thread_runs():
            return


if UNDER_ASAN or "QEMU_LD_PREFIX" in os.environ:
    # A thread that starts or ends takes a lock of ASan's or qemu's, which a fork would copy held.
    os.register_at_fork(before=let_other_threads_settle)
    os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"  # gRPC would end its threads inside the fork


def native_state():
    return {"objects": tfn.live_objects(), "payloads": lib.tfn_read_counter(abi.TFN_PAYLOADS)}


held_by_modules = {}


def pytest_runtest_setup(item):
    if sys.platform != "linux" and any(map(item.get_closest_marker, ["linux", "linux_calls"])):
        pytest.skip("needs Linux")


def pytest_collection_finish():
    gc.collect()
    held_by_modules.update(native_state())
    gc.freeze()  # so that the collections below need not walk every imported module


@pytest.fixture(scope="session", autouse=True)
def leaks_under_asan():
    """ASan reports leaks by the exit status, which xdist ignores in a worker. So it is asked."""
    yield
    if find_leaks := getattr(ctypes.CDLL(None), "__lsan_do_recoverable_leak_check", None):
        assert not find_leaks(), "this process leaked, in any of its tests; stderr has the report"


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_call(item):
    """Every test must end with the native objects and payloads that it began with.

    This wraps the call and not the fixtures, whose values pytest keeps until after teardown.
    """
    if native_state() != held_by_modules:
        gc.collect()  # it may be an earlier test's garbage
    before = native_state()
    result = yield
    if native_state() != before:
        gc.collect()  # a caught exception's traceback holds its frames in a cycle
    after = native_state()
    # A test may close what a fixture made, so a count may fall.
    assert all(after[name] <= before[name] for name in before), f"leak: {before} became {after}"
    return result
