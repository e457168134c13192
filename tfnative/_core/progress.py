"""How long work tells its caller how far it has come."""

from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

T = TypeVar("T")
Progress = Callable[[float], object]  # given the fraction that is done


def unwatched(fraction: float) -> None:
    """The progress of work that no one watches."""


def reporting(items: Collection[T], progress: Progress) -> Iterator[T]:
    for done, item in enumerate(items):
        progress(done / len(items))
        yield item
    progress(1.0)
