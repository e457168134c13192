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


last_settled = {}


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_call(item):
    """Every test must end with the native objects and payloads that it began with.

    This wraps the call and not the fixtures, whose values pytest keeps until after teardown.
    Collecting garbage is slow, so it waits for a difference that garbage could explain.
    """
    if native_state() != last_settled:
        gc.collect()
    before = native_state()
    result = yield
    if native_state() != before:
        gc.collect()  # a caught exception's traceback holds its frames in a cycle
    last_settled.update(native_state())
    # A test may close what a fixture made, so a count may fall.
    assert all(last_settled[name] <= before[name] for name in before), (
        f"leak: {before} became {last_settled}"
    )
    return result
