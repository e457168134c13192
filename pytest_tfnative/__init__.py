"""The pytest plugin. It imports tfnative only for a test that uses one of its fixtures."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from tfnative.testing import Allocation


@pytest.fixture
def no_native_leaks() -> None:
    """Fail the test if a native object that its body made is still held when it returns."""


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, object, object]:
    # Checked here, because an error in a fixture's teardown leaves the test itself passed.
    if "no_native_leaks" not in getattr(item, "fixturenames", ()):
        return (yield)
    from tfnative.testing._leaks import LeakFinder

    with LeakFinder() as finder:
        result = yield
    if report := finder.report():
        pytest.fail(report, pytrace=False)
    return result


@pytest.fixture(params=["heap", "arena"])
def allocation(request: pytest.FixtureRequest) -> Iterator[Allocation]:
    """Run the test twice: `allocation.new(cls)` makes messages on the heap, then on an arena."""
    from tfnative import Arena
    from tfnative.testing import Allocation

    if request.param == "heap":
        yield Allocation(None)
    else:
        with Arena() as arena:
            yield Allocation(arena)
