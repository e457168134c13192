"""What C++'s descriptors and Java's share. Each is only a name, by which it reads the model."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from tfnative._schema import portable
from tfnative._schema.info import (
    EnumInfo,
    FieldInfo,
    TypeInfo,
    enum_named,
    extension_named,
    is_extension,
    plain,
    type_named,
)
from tfnative._schema.units import Unit, unit_of

if TYPE_CHECKING:
    from typing_extensions import Self

T = TypeVar("T")

_built_in: dict[object, Any] = {}


def first(items: Iterable[T], key: Callable[[T], object], wanted: object) -> T | None:
    return next((item for item in items if key(item) == wanted), None)


class Described:
    """There is one object of a class for each name, so descriptors compare by identity."""

    _key: str
    _unit: Unit | None = None

    def __new__(cls, name: str | None = None) -> Self:
        unit = unit_of(name or "")
        known = _built_in if unit is None else unit.made
        if (cls, name) in known:
            return known[cls, name]  # type: ignore[no-any-return]
        made = super().__new__(cls)
        if name is None:  # a pickle of version 1 sets its state next
            return made
        made._key, made._unit = name, unit
        made._require_known()
        return known.setdefault((cls, name), made)  # type: ignore[no-any-return]

    def _require_known(self) -> None:
        self._info  # type: ignore[attr-defined]  # noqa: B018

    @property
    def _plain_name(self) -> str:
        return plain(self._key)

    @property
    def _scope_name(self) -> str:
        return self._key.rpartition(".")[0]

    @property
    def _short_name(self) -> str:
        return self._key.rpartition(".")[2]

    def __reduce__(self) -> tuple[Any, ...]:
        if self._unit is not None:
            return portable.restore_descriptor, (type(self), *portable.portable(self._key))
        return type(self), (self._key,)


class DescribedType(Described):
    @cached_property
    def _info(self) -> TypeInfo:
        return type_named(self._key)

    def _inside(self, cls: type[T], names: Iterable[str]) -> list[T]:
        return [cls(f"{self._key}.{name}") for name in names]  # type: ignore[call-arg]


class DescribedField(Described):
    @cached_property
    def _is_extension(self) -> bool:
        return is_extension(self._key)

    @property
    def _scope_name(self) -> str:
        """The key of the type whose field it is."""
        return extension_named(self._key).extended if self._is_extension else super()._scope_name

    @cached_property
    def _info(self) -> FieldInfo:
        if self._is_extension:
            return extension_named(self._key).field
        return type_named(self._scope_name).fields[self._short_name]


class DescribedOneof(Described):
    @cached_property
    def _info(self) -> int:
        """The oneof's index in its message type."""
        return type_named(self._scope_name).oneofs.index(self._short_name)

    @property
    def _member_names(self) -> list[str]:
        fields = type_named(self._scope_name).fields.values()
        return [f"{self._scope_name}.{f.name}" for f in fields if f.oneof_index == self._info]


class DescribedEnum(Described):
    @cached_property
    def _info(self) -> EnumInfo:
        return enum_named(self._key)
