"""Every TensorProto in a message, under the name that a person would look for."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Any

import tfnative as tfn
from tfnative._core import abi, glue
from tfnative._inspect.diff import join_path, key_path
from tfnative._schema import info as schema
from tfnative._schema.registry import message_classes


def _message_fields(type_id: int) -> list[schema.FieldInfo]:
    return [f for f in schema.type_info(type_id).fields.values() if f.value_type == "message"]


@cache
def _may_hold_tensors(type_id: int) -> bool:
    reached, pending = {type_id}, [type_id]
    while pending:
        new = {field.value_id for field in _message_fields(pending.pop())} - reached
        reached |= new
        pending += new
    return tfn.TensorProto._type_id in reached


@cache
def _fields_to_search(type_id: int) -> list[schema.FieldInfo]:
    return [field for field in _message_fields(type_id) if _may_hold_tensors(field.value_id)]


def _children(message: tfn.MessageLite, path: str) -> Iterator[tuple[str, Any]]:
    for field in _fields_to_search(message._type_id):
        number, cls = field.number, message_classes[field.value_id]
        if field.cardinality == schema.SINGULAR:
            if glue.has(message, number):
                yield join_path(path, field.name), glue.child(message, number, cls, abi.TFN_CONST)
            continue
        is_map = field.cardinality == schema.MAP
        size = glue.size(message, number)
        for key in glue.get_all(message, number) if is_map else range(size):
            child = glue.child(message, number, cls, abi.TFN_CONST, key)
            yield key_path(join_path(path, field.name), key), child


def named_tensors(
    message: tfn.MessageLite, path: str = "", scope: str = ""
) -> Iterator[tuple[str, tfn.TensorProto]]:
    """A node's name, after its function's, stands for the path that leads to it."""
    if isinstance(message, tfn.TensorProto):
        yield path or "tensor", message
        return
    if isinstance(message, tfn.FunctionDef):
        scope = f"{message.signature().name()}/"
    if isinstance(message, tfn.NodeDef):
        path = scope + message.name()
    for child_path, child in _children(message, path):
        for name, tensor in named_tensors(child, child_path, scope):
            is_value = isinstance(message, tfn.NodeDef) and name == f'{path}.attr["value"].tensor'
            yield path if is_value else name, tensor
