"""Names that a class refuses, with the spelling to use: ambiguous ones, and those of `_pb2`."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from types import FunctionType
from typing import Any, NoReturn

from tfnative._core import glue
from tfnative._schema.clashes import Meaning
from tfnative._schema.info import TypeInfo
from tfnative._schema.naming import ClassNames

_MOST_LISTED = 30
_ASPECTS = {
    **dict.fromkeys(["size", "get{}Count"], "the length of "),
    **dict.fromkeys(["has", "has{}"], "the presence of "),
}
# Class methods, which a base class cannot be asked for.
_SYNONYMS = {
    "descriptor": "GetDescriptor()",
    "default_instance": "internal_default_instance()",
    "getDescriptor": "getDescriptorForType()",
    "getDefaultInstance": "getDefaultInstanceForType()",
}


class Refused:
    """An attribute that is never there, and whose error says what to write instead."""

    def __init__(self, advise: Callable[[Any], str]) -> None:
        self._advise = advise  # it is given the instance, or None

    def __get__(self, instance: object, owner: type | None = None) -> NoReturn:
        raise AttributeError(self._advise(instance))


class Ambiguous:
    """The type that a stub gives to an inherited name which is refused. It cannot be called."""


def _alternatives(calls: Iterable[str]) -> str:
    *first, last = calls
    shown = first if len(first) < _MOST_LISTED else [*first[:_MOST_LISTED], "..."]
    return f"{', '.join(shown)} or {last}" if shown else last


def _inherited_spelling(cls: type, name: str, bases: Mapping[str, type]) -> list[str]:
    for label, base in bases.items():
        if not hasattr(base, name):
            continue
        member = inspect.getattr_static(base, name)
        if isinstance(member, classmethod):
            call = _SYNONYMS.get(name, f"super({cls.__qualname__}, {cls.__qualname__}).{name}()")
        elif isinstance(member, staticmethod):
            call = f"{label}.{name}()"
        else:
            call = f"{label}.{name}" + "(message)" * isinstance(
                member, FunctionType | glue.Accessor
            )
        return [f"{call} for the inherited member"]
    return []


def _advise_on_ambiguous(label: str, spellings: list[str], instance: object) -> str:
    return f"{label} is ambiguous: write {', or '.join(spellings)}"


def refuse_ambiguous(
    cls: type, ambiguous: Mapping[str, list[Meaning]], bases: Mapping[str, type]
) -> None:
    """Make each ambiguous name raise. `bases` has the base classes, by the names users know."""
    for name, meanings in ambiguous.items():
        spellings = [
            f"{one.name}{'' if one.role == 'constant' else '()'} for "
            f"{_ASPECTS.get(one.role, '')}{one.subject}"
            for one in meanings
        ]
        spellings += _inherited_spelling(cls, name, bases)
        advise = partial(_advise_on_ambiguous, f"{cls.__qualname__}.{name}", spellings)
        setattr(cls, name, Refused(advise))


def _advise_on_pb2(info: TypeInfo, names: ClassNames, pb2_name: str, instance: object) -> str:
    groups = [*names.accessors.values(), *(oneof.methods for oneof in names.oneofs)]
    roles, general, lack = {
        "HasField": (("has", "case"), "has_x()", "none of its fields has presence"),
        "WhichOneof": (("case",), "x_case()", "it has no oneof"),
        "ClearField": (("clear", "clear_oneof"), "clear_x()", "it has no fields"),
    }[pb2_name]
    calls = [f"{group[role]}()" for group in groups for role in roles if role in group]
    advice = f"here it is {_alternatives(calls)}" if calls else lack
    return f"{info.name} has no {pb2_name}: tfnative's spelling is {general}, and {advice}"


def pb2_names(info: TypeInfo, names: ClassNames) -> dict[str, Refused]:
    return {
        name: Refused(partial(_advise_on_pb2, info, names, name))
        for name in ("HasField", "WhichOneof", "ClearField")
    }


def refuse_assignment(cls: Any, name: str) -> None:
    """Raise for `message.field = value`, which would only hide the accessor."""
    field = cls._info.field_for(name)
    # A pointer sets those two names on itself.
    if field not in cls._names.accessors or name in ("_lifetime", "_window"):
        return
    names = cls._names.accessors[field]
    if "set" in names:
        advice = f"call {names['set']}(value)"
    else:
        advice = f"change it through {next(names[one] for one in names if 'mutable' in one)}()"
    raise AttributeError(f"{cls.__qualname__}.{name} is an accessor: {advice}")
