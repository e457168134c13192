"""Steps that no interrupt can come between.

CPython runs a signal handler, or another thread, only as a function starts, as a call returns and
where the code jumps. So assignments in a row are one step, and so are C functions that are called
from C. Give these helpers only C functions, or partials of them.
"""

from collections.abc import Callable
from itertools import starmap
from operator import methodcaller
from typing import Any, TypeVar

T = TypeVar("T")

_call = methodcaller("__call__")


def together(*calls: Callable[[], Any]) -> list[Any]:
    """Make the calls in order, and give their results."""
    return list(map(_call, calls))


def chained(first: Callable[[], T], second: Callable[[T], object]) -> None:
    """Give `second(first())`, with no interrupt between the two calls."""
    list(map(second, starmap(first, [()])))
