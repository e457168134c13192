"""Checking a request against a model's SignatureDef."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any

from tfnative._core import abi, handle_of, lib, own
from tfnative._errors import TensorError
from tfnative._messages.classes import message_class
from tfnative._schema.telling_apart import types_apart
from tfnative._tensors.shapes import sizes_of, sizes_text

_REF = 100  # what DT_FLOAT_REF adds to DT_FLOAT


def _listed(names: Iterable[object]) -> str:
    return ", ".join(f"{name!r:.200}" for name in names) or "none"


class Signature:
    def __init__(self, signature: Any) -> None:
        handle = handle_of(signature, "signature=", "a SignatureDef")
        cls = message_class("tensorflow.SignatureDef")
        if (found := lib.tfn_type_of(handle)) != cls._type_id:
            raise TypeError(
                "signature= takes a {}, not a {}".format(*types_apart(cls._type_id, found))
            )
        self._def: Any = own(cls, lib.tfn_share, handle, abi.TFN_CONST)  # it may be Java's

    def require_names(self, inputs: Collection[str], outputs: Iterable[str]) -> None:
        taken, given = list(self._def.inputs()), list(self._def.outputs())
        optional = self._def.defaults()
        faults = {
            "missing input": [
                name for name in taken if name not in inputs and name not in optional
            ],
            "unknown input": [name for name in inputs if name not in taken],
            "unknown output": [name for name in outputs if name not in given],
        }
        if found := [f"{fault} {_listed(names)}" for fault, names in faults.items() if names]:
            has = f"takes {_listed(taken)}, and gives {_listed(given)}"
            raise TensorError(f"{'; '.join(found)}: the signature {has}")

    def dtype_for(self, name: str, shape: tuple[int, ...]) -> int | None:
        """The input's dtype, if it has one. Raises unless it may have this shape."""
        info = self._def.inputs()[name]
        if info.has_tensor_shape() and (sizes := sizes_of(info.tensor_shape())) is not None:
            pairs = zip(sizes, shape, strict=False)
            if len(sizes) != len(shape) or any(0 <= size != ours for size, ours in pairs):
                raise TensorError(
                    f"its shape is {list(shape)}, and the signature takes {sizes_text(sizes):.400}"
                )
        return int(info.dtype()) % _REF or None
