"""Lists and maps over a field, with Python's protocols and Java's methods."""

from __future__ import annotations

import reprlib
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from tfnative._core import glue
from tfnative._core.getters import guard_getters
from tfnative._errors import ReadOnlyError
from tfnative._messages.assign import NUMBER_DTYPES
from tfnative._messages.dict_methods import FieldMapping, MutableFieldMapping
from tfnative._messages.repeated import ListLike, array_of
from tfnative._schema.info import FieldInfo
from tfnative.java._bytes import ByteString
from tfnative.java._plain import JavaList, ListMethods, MapMethods
from tfnative.java._registry import BUILT
from tfnative.java._values import Acceptor, Reader, reader
from tfnative.java._writing import put_all

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

K = TypeVar("K")
V = TypeVar("V")
T = TypeVar("T", covariant=True)


class FieldView:
    __slots__ = ("__weakref__", "_field", "_message", "_read")

    def __init__(self, owner: Any, field: FieldInfo, read: Reader) -> None:
        self._message, self._field, self._read = owner, field, read

    def __len__(self) -> int:
        return glue.size(self._message, self._field.number)

    def _refuse(self, *arguments: object) -> NoReturn:
        """Raise ReadOnlyError, because the view is read-only. Change the builder instead."""
        raise ReadOnlyError(f"this view of {self._field.label} is read-only: change the builder")


class FieldList(FieldView, ListLike[T], ListMethods[T]):
    """A read-only sequence of a repeated field's elements."""

    __slots__ = ()

    def get(self, index: int) -> T:
        """Give the element at an index, or raise IndexError."""
        return self._read(self._message, index)  # type: ignore[no-any-return]

    def _element(self, index: int) -> T:
        return self.get(index)

    def __repr__(self) -> str:
        return reprlib.repr(self[:7])

    if not TYPE_CHECKING:
        add = addAll = clear = remove = set = FieldView._refuse


class RawList(FieldList[T]):
    """A list whose values need no conversion, so that one native call can read them all."""

    __slots__ = ()

    def __iter__(self) -> Iterator[T]:
        return iter(glue.get_all(self._message, self._field.number))


class NumberList(RawList[T]):
    """A list of numbers. `np.asarray` views a built message's, and copies a builder's."""

    __slots__ = ()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is None and self._message._handle_flags != BUILT:
            copy = True  # a view would pin the field
        return array_of(self._message, self._field, dtype, copy)


@guard_getters
class StringList(RawList[T]):
    """A read-only list of strings, as Java's ProtocolStringList."""

    __slots__ = ()

    def getByteString(self, index: int) -> ByteString:
        """Give the string at an index as a ByteString."""
        value: ByteString = reader(self._field, "bytes")(self._message, index)
        return value

    def asByteStringList(self) -> JavaList[ByteString]:
        """Give a copy of all the strings as ByteStrings."""
        return JavaList(map(self.getByteString, range(len(self))))


def list_class(field: FieldInfo, raw: bool) -> type[FieldList[Any]]:
    if not raw:
        return FieldList
    if field.value_type == "string":
        return StringList
    return NumberList if field.value_type in NUMBER_DTYPES else RawList


class FieldMap(FieldView, MapMethods[K, V], FieldMapping[K, V]):
    """A read-only mapping of a map field's entries, in key order."""

    __slots__ = ()

    def __getitem__(self, key: K) -> V:
        return self._read(self._message, key)  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return f"<{self._field.label} of {len(self)}: keys {reprlib.repr(list(self))}>"

    if not TYPE_CHECKING:
        clear = put = putAll = remove = FieldView._refuse


class MutableFieldMap(FieldMap[K, V], MutableFieldMapping[K, V]):
    """A mapping that changes a builder's map field."""

    __slots__ = ("_accept",)

    def __init__(self, owner: Any, field: FieldInfo, read: Reader, accept: Acceptor | None) -> None:
        super().__init__(owner, field, read)
        self._accept = accept

    def _accepted(self, value: Any) -> Any:
        return self._accept(value) if self._accept else value

    def _detached(self, key: Any) -> Any:
        return self[key]

    def __setitem__(self, key: K, value: V) -> None:
        glue.put(self._message, self._field.number, self._accepted(value), key)

    def put(self, key: K, value: V) -> V | None:
        """Set a key's value. Give the old value, or None."""
        return self._put(key, value)

    def putAll(self, entries: Mapping[K, V]) -> None:
        """Set all the entries or, if one is refused, none."""
        put_all(self._message, self._field, self._accept, entries)

    def remove(self, key: K) -> V | None:
        """Remove a key. Give its value, or None."""
        value: V | None = self.pop(key, None)
        return value
