"""What C++'s descriptors and Java's share. Each is only a name, by which it reads the model."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from tfnative._schema import pool
from tfnative._schema.info import (
    EnumInfo,
    FieldInfo,
    TypeInfo,
    enum_named,
    plain,
    schema_of,
    type_named,
)

if TYPE_CHECKING:
    from typing_extensions import Self

T = TypeVar("T")

_made: dict[tuple[type, str | None], Any] = {}


def first(items: Iterable[T], key: Callable[[T], object], wanted: object) -> T | None:
    return next((item for item in items if key(item) == wanted), None)


class Described:
    """There is one object of a class for each name, so descriptors compare by identity."""

    _key: str

    def __new__(cls, name: str | None = None) -> Self:
        if (cls, name) in _made:
            return _made[cls, name]  # type: ignore[no-any-return]
        made = super().__new__(cls)
        if name is None:  # a pickle of version 1 sets its state next
            return made
        made._key = name
        made._require_known()
        return _made.setdefault((cls, name), made)  # type: ignore[no-any-return]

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
        if schema_of(self._key) >= 0:
            return pool.restore_descriptor, (type(self), *pool.portable(self._key))
        return type(self), (self._key,)


class DescribedType(Described):
    @cached_property
    def _info(self) -> TypeInfo:
        return type_named(self._key)

    def _inside(self, cls: type[T], names: Iterable[str]) -> list[T]:
        return [cls(f"{self._key}.{name}") for name in names]  # type: ignore[call-arg]


class DescribedField(Described):
    @cached_property
    def _info(self) -> FieldInfo:
        return type_named(self._scope_name).fields[self._short_name]


class DescribedOneof(Described):
    @cached_property
    def _info(self) -> int:
        """Its index."""
        return type_named(self._scope_name).oneofs.index(self._short_name)

    @property
    def _member_names(self) -> list[str]:
        fields = type_named(self._scope_name).fields.values()
        return [f"{self._scope_name}.{f.name}" for f in fields if f.oneof_index == self._info]


class DescribedEnum(Described):
    @cached_property
    def _info(self) -> EnumInfo:
        return enum_named(self._key)
