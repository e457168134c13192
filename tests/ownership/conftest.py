import pytest

import tfnative as tfn


@pytest.fixture(params=["heap", "arena"])
def new(request):
    """Makes messages on the heap or, in a second run of the test, all on one arena."""

    def make(cls, **fields):
        return tfn.parse(cls(**fields).SerializeAsString(), cls, arena=make.arena)

    make.arena = tfn.Arena() if request.param == "arena" else None
    return make


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """An arena keeps its messages' payloads, so it is replaced before the check for leaks."""
    result = yield
    make = item.funcargs.get("new")
    if make and make.arena is not None:
        make.arena = tfn.Arena()
    return result
