"""Every TensorProto in a message, under the name that a person would look for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from tfnative._core import Owner, abi, glue, handle_of
from tfnative._errors import TensorError
from tfnative._inspect.diff import clipped, join_path, key_path, map_entries, pointer_to
from tfnative._schema import info as schema
from tfnative._schema.registry import message_classes

if TYPE_CHECKING:
    from _tfnative.typed.tensorflow import TensorProto

ONNX_TENSOR = "onnx.TensorProto"
_TENSOR = "tensorflow.TensorProto"


def _message_fields(type_id: int) -> list[schema.FieldInfo]:
    return [f for f in schema.type_info(type_id).fields.values() if f.value_type == "message"]


@cache
def _may_hold(type_id: int, wanted: str) -> bool:
    reached, pending = {type_id}, [type_id]
    while pending:
        new = {field.value_id for field in _message_fields(pending.pop())} - reached
        reached |= new
        pending += new
    return any(schema.type_info(one).full_name == wanted for one in reached)


@cache
def _fields_to_search(type_id: int, wanted: str) -> list[schema.FieldInfo]:
    return [field for field in _message_fields(type_id) if _may_hold(field.value_id, wanted)]


def _children(message: Any, path: str, wanted: str) -> Iterator[tuple[str, Any]]:
    for field in _fields_to_search(message._type_id, wanted):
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
    """Each, with its path. A node's name, after its function's, stands for the path to the node."""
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
    """Every TensorProto in a message, as a const pointer, by the name that `extract` gives it.

    A constant is named after its node, and any other tensor after its field path. Where two would
    share a name, the later one gets a number, as in "w#2".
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
