"""MessageLite: what every message can do, whatever its fields."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any, ClassVar

from tfnative._core import Buffer, Owner, abi, handle_of, lib, own
from tfnative._core.describe_value import is_pb2, kind_of
from tfnative._core.getters import guard_getters
from tfnative._core.glue import UncalledGetter, construct
from tfnative._messages import pickling
from tfnative._messages.assign import assign_fields
from tfnative._messages.metadata import Metadata
from tfnative._messages.methods import WireMethods
from tfnative._messages.reflection import Reflection, reflection_of
from tfnative._messages.refusals import refuse_assignment
from tfnative._messages.repr import short_repr
from tfnative._messages.required import missing_fields
from tfnative._messages.size import held_bytes
from tfnative._messages.tree import html_tree
from tfnative._pointer import Constant, Pointer, cast
from tfnative._pointer.arena import Arena, arena_handle
from tfnative._schema.descriptors import Descriptor
from tfnative._schema.naming import ClassNames
from tfnative._schema.registry import message_classes
from tfnative._schema.telling_apart import types_apart
from tfnative._schema.units import cached_by_type
from tfnative._tensors.conversion import is_array

if TYPE_CHECKING:
    from typing_extensions import Self


def text_of(message: Owner, flags: int = 0) -> str:
    return str(own(Buffer, lib.tfn_to_text, message._handle, flags), "utf-8")


@guard_getters
class MessageLite(WireMethods):
    """The base class of every message class. An instance is a pointer to a C++ message.

    `Cls()` makes an empty message, `Cls(field=value)` sets fields, and `Cls(other)` copies a
    message. `Cls(n)` makes a native array of n messages. `Cls(Pointer(p))` casts a pointer, and
    `MessageLite(p)` casts a message of any type.

    Where C++ returns false, a method raises, and leaves the message and any stream as they were. A
    change raises ReadOnlyError through a const pointer. `==` compares the messages' values.
    """

    __slots__ = ()

    kIndexInFileMessages: ClassVar[Constant]
    _names: ClassVar[ClassNames]
    _is_upcast: ClassVar[bool] = False

    def __new__(cls, source: Pointer | int | None = None, /, **fields: Any) -> Self:
        if cls is MessageLite:
            return _upcast(source, fields)  # type: ignore[return-value]
        if source is None:
            if (message := construct(cls, cls._type_id, fields)) is not None:
                return message
            message = own(cls, lib.tfn_new, cls._type_id, 0)
        elif isinstance(source, MessageLite) and not source._is_upcast:
            cls._require_type(source)
            message = own(cls, lib.tfn_clone, source._handle, 0, 0)
        elif fields and not is_pb2(source):
            raise TypeError(f"{cls.__qualname__}() takes fields only alone or with a message")
        elif isinstance(source, Pointer):
            message = cast(cls, source)
            cls._require_type(message)
        elif is_pb2(source) or isinstance(source, UncalledGetter):
            raise TypeError(f"{cls.__qualname__}() takes a message, not {kind_of(source)}")
        elif hasattr(source, "_message_class"):
            raise TypeError(
                f"{cls.__qualname__}() takes a pointer, not {kind_of(source)}: "
                "use CopyFrom(), or java.pointer_of() for a builder"
            )
        elif is_array(source):
            raise TypeError(f"{cls.__qualname__}() takes no array: fill a tensor with set_numpy()")
        elif hasattr(source, "__index__") and not isinstance(source, bool):
            message = own(cls, lib.tfn_array_new, cls._type_id, operator.index(source))
        else:
            raise TypeError(
                f"{cls.__qualname__}() takes a message, a Pointer or a count, not "
                f"{type(source).__name__}; parse bytes with {cls.__qualname__}.FromString()"
            )
        if fields:
            assign_fields(message, cls._info, fields)
        return message

    @classmethod
    def _require_type(cls, pointer: Owner) -> None:
        found = lib.tfn_type_of(pointer._handle)
        if found != cls._type_id:
            raise TypeError("cannot make a {} from a {}".format(*types_apart(cls._type_id, found)))

    @classmethod
    def default_instance(cls) -> Self:
        """Give the const, empty message that unset fields share."""
        return own(cls, lib.tfn_default_instance, cls._type_id)

    @classmethod
    def internal_default_instance(cls) -> Self:
        """Give the same message as `default_instance`."""
        return own(cls, lib.tfn_default_instance, cls._type_id)

    @classmethod
    def InitAsDefaultInstance(cls) -> None:
        """Do nothing: the default instance is ready when the library loads."""

    @classmethod
    def GetTypeName(cls) -> str:
        """Give the type's full name, such as "tensorflow.NodeDef"."""
        return cls._info.full_name

    @classmethod
    def GetDescriptor(cls) -> Descriptor:
        """Give the type's descriptor, which lists its fields."""
        return reflection_of(cls._type_id)._descriptor

    @classmethod
    def descriptor(cls) -> Descriptor:
        """Give the type's descriptor, as `GetDescriptor` does."""
        return reflection_of(cls._type_id)._descriptor

    @classmethod
    def GetReflection(cls) -> Reflection:
        """Give the object that reads and changes this type's fields by their descriptors."""
        return reflection_of(cls._type_id)

    @classmethod
    def GetMetadata(cls) -> Metadata:
        """Give the type's descriptor and its reflection, together."""
        return Metadata(reflection_of(cls._type_id))

    def New(self, arena: Arena | None = None) -> Self:
        """Make an empty message of this type, on the heap or on `arena`."""
        return own(type(self), lib.tfn_new, lib.tfn_type_of(self._handle), arena_handle(arena))

    def GetArena(self) -> Arena | None:
        """Give the arena that the message is on, or None if it is on the heap."""
        return own(Arena, lib.tfn_arena_of, self._handle)

    def GetMaybeArenaPointer(self) -> Pointer | None:
        """Give the message's arena as a plain Pointer, or None if it is on the heap."""
        return own(Pointer, lib.tfn_arena_of, self._handle)

    def Clear(self) -> None:
        """Clear every field.

        Pointers to the message's children go stale. It raises BufferError while a view pins any
        field beneath the message.
        """
        lib.tfn_clear(self._handle)

    def CopyFrom(self, source: Self) -> None:
        """Replace the message's contents with a copy of `source`, which has the same type.

        The copy shares each payload that nothing can write to. Pointers to the old children go
        stale. It raises BufferError while a view pins any field beneath the message.
        """
        lib.tfn_copy_from(self._handle, handle_of(source, "CopyFrom()"))

    def MergeFrom(self, source: Self) -> None:
        """Merge a copy of `source`, which has the same type, into the message.

        Fields that are set in `source` replace scalars, merge into messages and append to repeated
        fields. Pointers into oneof members and map values go stale. It raises BufferError while a
        view pins a field that is not inside an element of a repeated field.
        """
        lib.tfn_merge_from(self._handle, handle_of(source, "MergeFrom()"))

    def CheckTypeAndMergeFrom(self, source: MessageLite) -> None:
        """Merge as `MergeFrom` does, which also checks the type of `source`."""
        lib.tfn_merge_from(self._handle, handle_of(source, "CheckTypeAndMergeFrom()"))

    def put(self, source: Self) -> Self:
        """Copy `source` as `CopyFrom` does, and return this pointer. It is C++'s assignment."""
        MessageLite.CopyFrom(self, source)
        return self

    def Swap(self, other: Self) -> None:
        """Exchange the contents of two messages of one type.

        On one arena or on the heap, it copies nothing, and pointers to children follow them. Across
        arenas, it copies, and they go stale. It raises OwnershipError if one message is inside the
        other.
        """
        lib.tfn_swap(self._handle, handle_of(other, "Swap()"))

    def UnsafeArenaSwap(self, other: Self) -> None:
        """Swap with no copy, or raise OwnershipError if the two have different arenas."""
        lib.tfn_unsafe_arena_swap(self._handle, handle_of(other, "UnsafeArenaSwap()"))

    def IsInitialized(self) -> bool:
        """Say whether every required field is set. No built-in type has such a field."""
        return bool(lib.tfn_is_initialized(self._handle))

    def InitializationErrorString(self) -> str:
        """Give the paths of the required fields that are missing, separated by commas."""
        return missing_fields(self)

    def DebugString(self) -> str:
        """Give the message in text format, with one field on each line."""
        return text_of(self)

    def ShortDebugString(self) -> str:
        """Give the message in text format, on one line."""
        return text_of(self, abi.TFN_SINGLE_LINE)

    def toString(self) -> str:
        """Give the message in text format, as `DebugString` does."""
        return text_of(self)

    def __sizeof__(self) -> int:
        return object.__sizeof__(self) + held_bytes(self)

    def __str__(self) -> str:
        return repr(self) if self._is_null() else text_of(self)

    def __repr__(self) -> str:
        return short_repr(self, self._info)

    def _repr_html_(self) -> str:
        return html_tree(self, self._info)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, MessageLite):
            return NotImplemented
        return bool(lib.tfn_equal(self._handle, other._handle))

    __hash__: ClassVar[None] = None  # type: ignore[assignment]

    def __copy__(self) -> Self:
        return own(type(self), lib.tfn_clone, self._handle, 0, 0)

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return pickling.reduce(self, self._info, protocol)

    if not TYPE_CHECKING:  # a type checker would take this to allow any attribute

        def __setattr__(self, name: str, value: object) -> None:
            refuse_assignment(type(self), name)
            super().__setattr__(name, value)


@cached_by_type
def _upcast_class(type_id: int) -> type[MessageLite]:
    """Make the class that `MessageLite(p)` gives. As in JavaCPP, `Cls()` casts it with no copy."""
    namespace = {"__slots__": (), "__module__": __name__, "_is_upcast": True}
    return type(message_classes[type_id].__name__, (message_classes[type_id],), namespace)


def _upcast(source: object, fields: dict[str, Any]) -> MessageLite:
    if fields or not isinstance(source, Pointer) or source._is_raw:
        raise TypeError(
            "MessageLite is abstract, and only casts a message or a Pointer to one: "
            "make a message class, such as TensorProto"
        )
    return cast(_upcast_class(lib.tfn_type_of(source._handle)), source)
