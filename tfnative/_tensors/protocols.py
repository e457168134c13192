"""The methods by which NumPy and DLPack's consumers read a TensorProto."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from tfnative._core import Buffer, Owner, abi, glue, lib
from tfnative._errors import CopyNeededError, ExportError, TensorError
from tfnative._tensors.arrays import CONTENT_FIELD, MAX_RANK, as_numpy
from tfnative._tensors.dlpack import CPU, export, require_exportable

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

_DTYPE_FIELD = 1
_MOST_EXPANDED = 2**31


def _array_protocol(
    tensor: Owner, dtype: DTypeLike | None = None, copy: bool | None = None
) -> NDArray[Any]:
    """Give the elements as `as_numpy` does, cast to `dtype` if that is given."""
    array = as_numpy(tensor, copy=copy)
    if dtype is None or np.dtype(dtype) == array.dtype:
        return array
    if copy is False:
        raise TensorError(f"the tensor holds {array.dtype}, so {np.dtype(dtype)} needs a copy")
    lib.tfn_private_count_copy(array.nbytes)
    return array.astype(dtype)


def _elements(tensor: Owner, flags: int) -> tuple[int, tuple[int, ...], Buffer]:
    dtype, shape, _, buffer = glue.tensor_get(
        tensor, flags | abi.TFN_ALIGNED, _MOST_EXPANDED, MAX_RANK
    )
    return dtype, shape, buffer


def _export(tensor: Owner, max_version: tuple[int, int] | None, copy: bool | None) -> object:
    require_exportable(glue.get(tensor, _DTYPE_FIELD))
    if not copy and not lib.tfn_flags(tensor._handle) & abi.TFN_CONST:
        # A payload may move to storage of the tensor's own, but values stay in their field.
        may_move = copy is None and glue.has(tensor, CONTENT_FIELD)
        try:
            flags = abi.TFN_WRITABLE | (0 if may_move else abi.TFN_NEVER_COPY)
            return export(*_elements(tensor, flags), max_version, copied=False)
        except CopyNeededError:
            pass
    if copy is None or copy:
        return export(*_elements(tensor, abi.TFN_ALWAYS_COPY), max_version, copied=True)
    return export(*_elements(tensor, abi.TFN_NEVER_COPY), max_version, copied=False)


def _dlpack_protocol(
    tensor: Owner,
    *,
    stream: object = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> object:
    """Export the elements as a DLPack capsule, for `torch.from_dlpack` and the like.

    Some consumers write regardless of flags, so only `copy=False` exports read-only memory.
    """
    if stream is not None or dl_device not in (None, CPU):
        raise BufferError("a TensorProto is in CPU memory, and takes no stream")
    try:
        return _export(tensor, max_version, copy)
    except TensorError as error:
        raise ExportError(str(error)) from None


TENSOR_METHODS: dict[str, Callable[..., Any]] = {
    "__array__": _array_protocol,
    "__dlpack__": _dlpack_protocol,
    "__dlpack_device__": lambda tensor: CPU,
}
