import gc

import pytest
from hypothesis import HealthCheck, settings

import tfnative as tfn
from tfnative._core import abi, lib

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def native_state():
    return {"objects": tfn.live_objects(), "payloads": lib.tfn_read_counter(abi.TFN_PAYLOADS)}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Every test must end with the native objects and payloads that it began with.

    This wraps the call and not the fixtures, whose values pytest keeps until after teardown.
    """
    before = native_state()
    result = yield
    if native_state() != before:
        gc.collect()  # a caught exception's traceback holds its frames in a cycle
    after = native_state()
    assert all(after[name] <= before[name] for name in before), f"leak: {before} became {after}"
    return result
