"""The methods of a type that has a range of extensions, as in C++."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar, overload

from tfnative._core import abi, glue
from tfnative._messages.accessors import FACTORIES
from tfnative._messages.assign import field_value
from tfnative._messages.docstrings import pointer_doc
from tfnative._messages.native import make_accessor
from tfnative._schema.extensions import field_of, wrong_form
from tfnative._schema.info import REPEATED, FieldInfo
from tfnative._schema.registry import message_classes

if TYPE_CHECKING:
    from typing import SupportsIndex

    from tfnative._messages.repeated import MutableRepeatedField, RepeatedField
    from tfnative._schema.extensions import Extension, RepeatedExtension, SingularExtension

M = TypeVar("M")
V = TypeVar("V")
In = TypeVar("In")


def _call(message: Any, extension: Any, user: str, role: str, *arguments: object) -> Any:
    """Call the accessor that a field of the extension's kind would have."""
    if (accessor := extension._accessors.get((user, role))) is None:
        field, names = extension._info.field, {role: user.removesuffix("()")}
        cls = message_classes[message._type_id]
        accessor = make_accessor(cls, field, names, role, FACTORIES[role](field), pointer_doc)
        extension._accessors[user, role] = accessor
    return accessor(message, *arguments)


def _own(message: Any, extension: object, user: str) -> FieldInfo:
    return field_of(extension, message._info, user)


def _singular(message: Any, extension: object, user: str, advice: str) -> FieldInfo:
    if (field := _own(message, extension, user)).cardinality == REPEATED:
        raise wrong_form(field, user, advice)
    return field


def _repeated(message: Any, extension: object, user: str, advice: str) -> FieldInfo:
    if (field := _own(message, extension, user)).cardinality != REPEATED:
        raise wrong_form(field, user, advice)
    return field


def _list_role(prefix: str, field: FieldInfo) -> str:
    return f"{prefix}_{'children' if field.value_type == 'message' else 'scalars'}"


def _move(message: Any, extension: object, user: str, role: str, *child: object) -> Any:
    field = _singular(message, extension, user, "change it through MutableExtension()")
    if field.value_type != "message":
        raise wrong_form(field, user, "it has no message to move: use SetExtension()")
    return _call(message, extension, user, role, *child)


class Extendable:
    """The methods that a class has if its type has a range of extensions.

    Each takes what `Schema.extension` gives, and raises TypeError for an extension of another type.
    """

    def HasExtension(self: M, extension: SingularExtension[M, Any, Any]) -> bool:
        """Say whether a singular extension is set."""
        _singular(self, extension, "HasExtension()", "ask for its ExtensionSize()")
        return bool(_call(self, extension, "HasExtension()", "has"))

    def ExtensionSize(self: M, extension: RepeatedExtension[M, Any, Any]) -> int:
        """Count the elements of a repeated extension."""
        _repeated(self, extension, "ExtensionSize()", "ask HasExtension()")
        return int(_call(self, extension, "ExtensionSize()", "size"))

    def ClearExtension(self: M, extension: Extension[M, Any, Any]) -> None:
        """Clear an extension. Pointers to its messages go stale."""
        _own(self, extension, "ClearExtension()")
        _call(self, extension, "ClearExtension()", "clear")

    @overload
    def GetExtension(self: M, extension: SingularExtension[M, V, Any], /) -> V: ...
    @overload
    def GetExtension(self: M, extension: RepeatedExtension[M, V, Any], /) -> RepeatedField[V]: ...
    @overload
    def GetExtension(
        self: M, extension: RepeatedExtension[M, V, Any], index: SupportsIndex, /
    ) -> V: ...
    def GetExtension(self, extension: Any, /, *index: Any) -> Any:
        """Give a value, or its default; a message comes as a const pointer.

        A repeated extension gives the element at an index or, with none, a live sequence.
        """
        user = "GetExtension()"
        if (field := _own(self, extension, user)).cardinality == REPEATED:
            return _call(self, extension, user, _list_role("get", field), *index)
        if index:
            raise wrong_form(field, user, "it takes no index")
        return _call(self, extension, user, "get")

    def GetRepeatedExtension(self: M, extension: RepeatedExtension[M, V, Any]) -> RepeatedField[V]:
        """Give a live, read-only sequence, which copies nothing."""
        field = _repeated(self, extension, user := "GetRepeatedExtension()", "use GetExtension()")
        return _call(self, extension, user, _list_role("get", field))  # type: ignore[no-any-return]

    @overload
    def SetExtension(self: M, extension: SingularExtension[M, Any, In], value: In, /) -> None: ...
    @overload
    def SetExtension(
        self: M, extension: RepeatedExtension[M, Any, In], index: SupportsIndex, value: In, /
    ) -> None: ...
    def SetExtension(self, extension: Any, /, *arguments: Any) -> None:
        """Copy in a value or, given an index first, one element of a repeated extension."""
        field = _own(self, extension, user := "SetExtension()")
        is_repeated = field.cardinality == REPEATED
        if len(arguments) != (2 if is_repeated else 1):
            advice = "give an index and a value, or use AddExtension()"
            raise wrong_form(field, user, advice if is_repeated else "give one value")
        if field.value_type != "message":
            _call(self, extension, user, "set_element" if is_repeated else "set", *arguments)
        else:
            message: Any = self
            glue.put(message, field.number, field_value(field, arguments[-1]), *arguments[:-1])

    @overload
    def MutableExtension(self: M, extension: SingularExtension[M, V, Any], /) -> V: ...
    @overload
    def MutableExtension(
        self: M, extension: RepeatedExtension[M, V, Any], /
    ) -> MutableRepeatedField[V]: ...
    @overload
    def MutableExtension(
        self: M, extension: RepeatedExtension[M, V, Any], index: SupportsIndex, /
    ) -> V: ...
    def MutableExtension(self, extension: Any, /, *index: Any) -> Any:
        """Give a pointer that can change a message, which is made if it is not set, or a string.

        A repeated extension gives the element at an index or, with none, a live list.
        """
        field = _own(self, extension, user := "MutableExtension()")
        is_repeated = field.cardinality == REPEATED
        if (index or not is_repeated) and field.value_type not in ("message", "string", "bytes"):
            raise wrong_form(field, user, "nothing can point to a value: use SetExtension()")
        if is_repeated:
            return _call(self, extension, user, _list_role("mutable", field), *index)
        if index:
            raise wrong_form(field, user, "it takes no index")
        role = "mutable_child" if field.value_type == "message" else "mutable_string"
        return _call(self, extension, user, role)

    def MutableRepeatedExtension(
        self: M, extension: RepeatedExtension[M, V, Any]
    ) -> MutableRepeatedField[V]:
        """Give a live list, which copies nothing."""
        user = "MutableRepeatedExtension()"
        field = _repeated(self, extension, user, "use MutableExtension() or SetExtension()")
        return _call(self, extension, user, _list_role("mutable", field))  # type: ignore[no-any-return]

    @overload
    def AddExtension(self: M, extension: RepeatedExtension[M, V, Any], /) -> V: ...
    @overload
    def AddExtension(self: M, extension: RepeatedExtension[M, Any, In], value: In, /) -> None: ...
    def AddExtension(self, extension: Any, /, *value: Any) -> Any:
        """Append a copy of a value. With none, append an empty message and give a pointer to it."""
        field = _repeated(self, extension, user := "AddExtension()", "use SetExtension()")
        if field.value_type != "message":
            return _call(self, extension, user, "add_scalar", *value)
        if len(value) != 1:
            return _call(self, extension, user, "add_child", *value)
        message: Any = self
        glue.splice(message, field.number, abi.TFN_END, 0, (field_value(field, value[0]),))
        return None

    def ReleaseExtension(self: M, extension: SingularExtension[M, V, Any]) -> V | None:
        """Take a message out, as `release_x()` does."""
        return _move(self, extension, "ReleaseExtension()", "release")  # type: ignore[no-any-return]

    def UnsafeArenaReleaseExtension(self: M, extension: SingularExtension[M, V, Any]) -> V | None:
        """Take a message out, as `unsafe_arena_release_x()` does."""
        return _move(self, extension, "UnsafeArenaReleaseExtension()", "unsafe_release")  # type: ignore[no-any-return]

    def SetAllocatedExtension(
        self: M, extension: SingularExtension[M, V, Any], message: V | None
    ) -> None:
        """Move a message in, as `set_allocated_x()` does."""
        _move(self, extension, "SetAllocatedExtension()", "set_allocated", message)

    def UnsafeArenaSetAllocatedExtension(
        self: M, extension: SingularExtension[M, V, Any], message: V | None
    ) -> None:
        """Move a message in, as `unsafe_arena_set_allocated_x()` does."""
        user = "UnsafeArenaSetAllocatedExtension()"
        _move(self, extension, user, "unsafe_set_allocated", message)


EXTENSION_METHODS = {name: one for name, one in vars(Extendable).items() if "Extension" in name}
