"""The description of a field's accessor, whose errors can name the field's other accessors."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Mapping
from types import MethodType
from typing import NamedTuple, NoReturn

from tfnative._core.getters import Description
from tfnative._schema.info import SINGULAR, FieldInfo
from tfnative._schema.telling_apart import kind_beside

Documenter = Callable[[str, FieldInfo], str]  # given a role, it writes the docstring

_MUTABLE_ROLES = ("mutable_child", "mutable_scalars", "mutable_children", "mutable_map")
_CHANGES = re.compile(
    r"(set|add|clear|mutable|release)_.*|(Parse|Merge|Copy)From.*|Clear.*|Swap.*|get_or_create"
    r"|add|append|extend|insert|remove|pop|popitem|clear|sort|reverse|update|setdefault"
)


class OtherForms(NamedTuple):
    """All that an accessor takes, which may be more than its role does."""

    parameters: tuple[str, ...]
    required: int
    # Given the arguments: the role's own, a function of the message to call instead, or None.
    reduce: Callable[[tuple[object, ...]], object] | None


class FieldDescription(Description):
    __slots__ = ("documenter", "field", "forms", "names", "role")

    def __init__(
        self,
        owner: type,
        field: FieldInfo,
        names: Mapping[str, str],  # by role
        role: str,
        forms: OtherForms,
        documenter: Documenter,
    ) -> None:
        self.owner, self.name, self.field, self.names = owner, names[role], field, names
        self.role, self.forms, self.documenter = role, forms, documenter

    @property
    def doc(self) -> str:
        return self.documenter(self.role, self.field)

    @property
    def bound_signature(self) -> inspect.Signature:
        kind, empty = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.empty
        return inspect.Signature(
            [
                inspect.Parameter(name, kind, default=empty if at < self.forms.required else ...)
                for at, name in enumerate(self.forms.parameters)
            ]
        )

    @property
    def signature(self) -> inspect.Signature:
        message = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
        return inspect.Signature([message, *self.bound_signature.parameters.values()])

    def method_of(self, accessor: Callable[..., object], message: object) -> MethodType:
        return MethodType(accessor, message)

    def bind(self, given: tuple[object, ...], named: Mapping[str, object] | None) -> object:
        """The arguments in order, or a function of the message to call instead."""
        parameters, required, reduce = self.forms
        named, rest = named or {}, parameters[len(given) :]
        is_gapless = named.keys() == set(rest[: len(named)])
        if not is_gapless or not required <= len(given) + len(named) <= len(parameters):
            wanted = [name if at < required else f"[{name}]" for at, name in enumerate(parameters)]
            found = ", ".join([f"{len(given)} positional", *(f"{key}=" for key in named)])
            raise TypeError(
                f"{self.qualified_name}() takes {', '.join(wanted) or 'no arguments'}; "
                f"it was given {found}"
            )
        bound = (*given, *map(named.get, rest[: len(named)]))
        other = None if reduce is None else reduce(bound)
        return bound if other is None else other

    def refuse_self(self, *given: object) -> NoReturn:
        if not given:
            raise TypeError(f"{self.qualified_name}() needs a message to be called on")
        wanted, found = kind_beside(self.owner, given[0])
        raise TypeError(f"{self.qualified_name}() is a method of {wanted}, not of {found}")

    def _call(self, *roles: str) -> str:
        """A call as a user might write it: of the first of these siblings, or of this accessor."""
        words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z\d]+", self.owner.__name__)
        plain = [word for word in words if word not in ("Def", "Proto", "Or")] or ["message"]
        variable = "_".join(plain[:-1] if words[-2:] == ["Or", "Builder"] else plain).lower()
        name = next((self.names[role] for role in roles if role in self.names), self.name)
        required = self.forms.parameters[: self.forms.required] if name == self.name else ()
        return f"{variable or 'message'}.{name}({', '.join(required)})"

    def _label(self) -> str:
        return self.qualified_name

    def _changing_call(self) -> str:
        return self._call(*_MUTABLE_ROLES) if self.role.startswith("get") else self._call()

    def refuse_use(self, use: str) -> NoReturn:
        call = self._changing_call() if use == "changed" else self._call()
        raise TypeError(self._refusal(f"it cannot be {use}", call))

    def refuse_attribute(self, name: str, is_assigned: bool) -> NoReturn:
        adds = name == "add" and self.field.cardinality != SINGULAR
        if is_assigned:
            advice = f"{self._changing_call()}.set_{name}(value)"
        elif adds and ("add_child" in self.names or "add_scalar" in self.names):
            advice = self._call("add_child", "add_scalar")
        else:
            advice = f"{self._changing_call() if _CHANGES.fullmatch(name) else self._call()}.{name}"
        raise AttributeError(self._refusal(f"it has no {name}", advice))
