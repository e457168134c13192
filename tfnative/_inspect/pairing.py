"""Which element of one list to compare with which of another, in linear time."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import zip_longest

Places = dict[str, int]  # by name, in the list's order
Pairs = Iterator[tuple[int | None, int | None]]


def pair_by_place(left: int, right: int) -> Pairs:
    return zip_longest(range(left), range(right))


def _unpaired(own: Places, other: Places) -> dict[str | None, list[int]]:
    """The elements that the other list lacks, by the last name before them that it has."""
    run: list[int] = []
    runs: dict[str | None, list[int]] = {None: run}
    for name, index in own.items():
        if name in other:
            runs[name] = run = []
        else:
            run.append(index)
    return runs


def pair_by_name(left: Places, right: Places) -> Pairs:
    """Pair the elements that have one name.

    Two that have no namesake, but follow the same element, are taken for one that was renamed.
    """
    others = _unpaired(right, left)
    for name, run in _unpaired(left, right).items():
        if name is not None:
            yield left[name], right[name]
        yield from zip_longest(run, others[name])


def first_move(left: Places, right: Places) -> tuple[str, str] | None:
    """The first two names at which the orders of the shared names part."""
    orders = filter(right.__contains__, left), filter(left.__contains__, right)
    return next((pair for pair in zip(*orders, strict=True) if pair[0] != pair[1]), None)
