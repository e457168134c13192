"""Every TensorProto in a message, under the name that a person would look for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from tfnative._core import Owner, abi, glue, handle_of
from tfnative._errors import TensorError
from tfnative._inspect.difference import clipped, join_path, key_path
from tfnative._inspect.values import map_entries, pointer_to
from tfnative._schema import info as schema
from tfnative._schema.registry import message_classes
from tfnative._schema.units import cached_by_type

if TYPE_CHECKING:
    from _tfnative.typed.tensorflow import TensorProto

ONNX_TENSOR = "onnx.TensorProto"
_TENSOR = "tensorflow.TensorProto"


def _message_fields(fields: Iterable[schema.FieldInfo]) -> list[schema.FieldInfo]:
    return [field for field in fields if field.value_type == "message"]


@cached_by_type
def _names_within(type_id: int) -> set[str] | None:
    """The tensor types that a type is or can hold, or None if an extension could hold any."""
    reached, pending = {type_id}, [type_id]
    while pending:
        if (info := schema.type_info(pending.pop())).is_extendable:
            return None
        new = {field.value_id for field in _message_fields(info.fields.values())} - reached
        reached |= new
        pending += new
    return {_TENSOR, ONNX_TENSOR} & {schema.type_info(one).full_name for one in reached}


def _fields_to_search(fields: Iterable[schema.FieldInfo], wanted: str) -> list[schema.FieldInfo]:
    return [
        field
        for field in _message_fields(fields)
        if (names := _names_within(field.value_id)) is None or wanted in names
    ]


@cached_by_type
def _searches(type_id: int) -> dict[str, list[schema.FieldInfo]]:
    fields = schema.type_info(type_id).fields.values()
    return {wanted: _fields_to_search(fields, wanted) for wanted in (_TENSOR, ONNX_TENSOR)}


def _children(message: Any, path: str, wanted: str) -> Iterator[tuple[str, Any]]:
    info = message._info
    fields = _searches(info.id)[wanted]
    if info.is_extendable:
        fields = _fields_to_search(info.fields_in(message), wanted)
    for field in fields:
        number, cls = field.number, message_classes[field.value_id]
        if field.cardinality == schema.SINGULAR:
            if glue.has(message, number):
                yield join_path(path, field.name), glue.child(message, number, cls, abi.TFN_CONST)
            continue
        place = join_path(path, field.name)
        if field.cardinality == schema.MAP:
            for key, child in map_entries(message, field).items():
                yield key_path(place, key), pointer_to(child)
            continue
        for index in range(glue.size(message, number)):
            yield key_path(place, index), glue.child(message, number, cls, abi.TFN_CONST, index)


def messages_of_type(message: Owner, wanted: str) -> Iterator[tuple[str, Any]]:
    """Give each message of the type named `wanted` within this one, with its path.

    A node's name, after its function's, stands for the path to the node.
    """
    handle_of(message, "tensors()")
    top = pointer_to(message)
    # For each level: the messages still to visit, their function, and their node's name.
    levels: list[tuple[Iterator[tuple[str, Any]], str, str]] = [(iter([("", top)]), "", "")]
    while levels:
        waiting, scope, node = levels[-1]
        if (found := next(waiting, None)) is None:
            levels.pop()
            continue
        path, one = found
        if (name := one._info.full_name) == wanted:
            yield node if path == f'{clipped(node)}.attr["value"].tensor' else path, one
            continue
        if name == "tensorflow.FunctionDef":
            scope = f"{clipped(one.signature().name())}/"
        elif name == "tensorflow.NodeDef":
            path = node = scope + one.name()
        levels.append((_children(one, clipped(path), wanted), scope, node))


def tensors(message: Owner) -> dict[str, TensorProto]:
    """Give every TensorProto in `message`, by the name that `tfnative extract` gives it.

    Each is a const pointer into the message, so nothing is copied. A constant is named after its
    node, and any other tensor after its field path. Where two would share a name, the later one
    gets a number, as in "w#2". A message with only ONNX's tensors raises TensorError.
    """
    found: dict[str, TensorProto] = {}
    uses: Counter[str] = Counter()
    for path, tensor in messages_of_type(message, _TENSOR):
        name = stem = path or "tensor"
        while name in found:
            uses[stem] += 1
            name = f"{stem}#{uses[stem] + 1}"
        found[name] = tensor
    if not found and any(True for _ in messages_of_type(message, ONNX_TENSOR)):
        raise TensorError(
            "its tensors are ONNX's, and only TensorFlow's can be extracted; "
            "read them with onnx.numpy_helper"
        )
    return found
