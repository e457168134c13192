"""The pytest plugin. It imports tfnative only for a test that uses one of its fixtures."""

from __future__ import annotations

import sys
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from tfnative.testing import Allocation
    from tfnative.testing._watches import Watch

_MISUSES: pytest.StashKey[Watch] = pytest.StashKey()


@pytest.fixture
def no_native_leaks() -> None:
    """Fail the test if a native object that its body made is still held when it returns."""


@pytest.fixture
def no_freed_reads() -> None:
    """Fail the test if C or C++ uses a freed payload, writes outside a span or releases wrongly."""


def _uses(item: pytest.Item, *fixtures: str) -> bool:
    return not set(fixtures).isdisjoint(getattr(item, "fixturenames", ()))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    # From before the fixtures, so that their payloads get pages of their own.
    catch_misuse = _uses(item, "no_freed_reads", "no_native_leaks")
    if not catch_misuse and "tfnative._core" not in sys.modules:
        return (yield)
    from tfnative.testing._watches import poisoning

    with poisoning(catch_misuse) as watch:
        if catch_misuse:
            item.stash[_MISUSES] = watch
        return (yield)


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, object, object]:
    # Checked here, because an error in a fixture's teardown leaves the test itself passed.
    try:
        result = (yield from _checking_leaks()) if _uses(item, "no_native_leaks") else (yield)
    except (Exception, pytest.fail.Exception):
        _check_misuses(item)  # they would be the cause of a wrong value
        raise
    _check_misuses(item)
    return result


def _check_misuses(item: pytest.Item) -> None:
    if _MISUSES in item.stash and (report := item.stash[_MISUSES].report()):
        raise pytest.fail.Exception(report, pytrace=False) from None


def _checking_leaks() -> Generator[None, object, object]:
    from tfnative.testing._leaks import LeakFinder

    with LeakFinder() as finder:
        result = yield
        report = finder.report()
    if report:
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
