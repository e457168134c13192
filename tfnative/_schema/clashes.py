"""Giving each member of a class a name of its own, and finding the names that two could have."""

from __future__ import annotations

import keyword
import re
from collections import defaultdict
from collections.abc import Collection, Container, Mapping, Sequence
from typing import NamedTuple

_SPECIAL = re.compile(r"__\w*[^_]__")


class Family(NamedTuple):
    """Members that are named alike, such as a field's accessors."""

    subject: str  # "the field batch", for errors
    stem: str
    patterns: Mapping[str, str]  # by role
    declared: str = ""  # a name by which someone may look for the pattern "{}" too
    hides_inherited: bool = True  # false if a use in place of an inherited member would fail anyway


class Meaning(NamedTuple):
    subject: str
    role: str
    name: str  # one that has no other meaning


class Settled(NamedTuple):
    names: list[dict[str, str]]  # for each family, by role
    # Without the meaning that a name has if it is also inherited.
    ambiguous: dict[str, list[Meaning]]


def _is_usable(name: str, taken: Container[str]) -> bool:
    return not (name in taken or keyword.iskeyword(name) or _SPECIAL.fullmatch(name))


def safe_name(name: str, reserved: Container[str]) -> str:
    """The name, with as many trailing underscores as it takes to be free."""
    name = name if name.isidentifier() else f"_{name}"
    while not _is_usable(name, reserved):
        name += "_"
    return name


def _take(stem: str, patterns: Mapping[str, str], taken: set[str]) -> dict[str, str]:
    """Take the names of the first stem for which every pattern gives a free name."""
    while True:
        names = {role: pattern.format(stem) for role, pattern in patterns.items()}
        if not all(name.isidentifier() for name in names.values()):
            stem = f"_{stem}"
        elif all(_is_usable(name, taken) for name in names.values()):
            taken.update(names.values())
            return names
        else:
            stem += "_"


def settle(
    families: Sequence[Family], inherited: Collection[str], mistakable: Container[str]
) -> Settled:
    """Earlier families choose first, and nobody keeps a name that another could be known by.

    `mistakable` has the inherited names that could be taken for a family's, with no error.
    """
    taken = set(inherited)
    names = [_take(family.stem, family.patterns, taken) for family in families]
    claims: defaultdict[str, dict[tuple[int, str], None]] = defaultdict(dict)
    for index, family in enumerate(families):
        for role, pattern in family.patterns.items():
            declared = [family.declared] if family.declared and pattern == "{}" else []
            for name in pattern.format(family.stem), names[index][role], *declared:
                claims[name][index, role] = None
    taken.update(claims)

    def is_ambiguous(name: str) -> bool:
        if name in inherited:
            hiding = (families[index].hides_inherited for index, _ in claims[name])
            return name in mistakable and any(hiding)
        return len(claims[name]) > 1 and _is_usable(name, ())

    ambiguous = list(filter(is_ambiguous, claims))
    for name in ambiguous:
        for index, role in claims[name]:
            if names[index][role] == name:
                family = families[index]
                names[index] |= _take(family.stem, {role: family.patterns[role]}, taken)
    meanings = {
        name: [Meaning(families[at].subject, role, names[at][role]) for at, role in claims[name]]
        for name in ambiguous
    }
    return Settled(names, meanings)
