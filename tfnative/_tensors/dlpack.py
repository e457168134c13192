"""DLPack, through NumPy's own exporter and importer.

NumPy refuses bfloat16 and float8, so those cross as unsigned integers of the same width, with the
type code rewritten in the capsule.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from tfnative._core import Buffer, glue
from tfnative._errors import TensorError
from tfnative._tensors.dtypes import dtype_name, numpy_dtypes

if TYPE_CHECKING:
    from numpy.typing import NDArray

CPU = (1, 0)

_UNSIGNED, _BFLOAT = 1, 4
# DLDataTypeCode by DataType, for the types that NumPy lacks.
_CODES = {14: 4, 27: 9, 25: 10, 26: 11, 24: 12, 28: 13}
_NO_EXPORT = {7, 29, 30, 31, 32, 33}  # strings, and the sub-byte types that DLPack would pack
_NUMPY_HAS_VERSIONS = tuple(map(int, np.__version__.split(".")[:2])) >= (2, 1)


def require_exportable(data_type: int) -> None:
    if data_type in _NO_EXPORT:
        raise BufferError(f"DLPack cannot carry a {dtype_name(data_type)} tensor: use as_numpy()")


def export(
    data_type: int,
    shape: tuple[int, ...],
    elements: Buffer,
    max_version: tuple[int, int] | None,
    *,
    copied: bool,
) -> object:
    code = _CODES.get(data_type)
    dtype = numpy_dtypes[data_type] if code is None else "u2" if code == _BFLOAT else "u1"
    try:
        array: Any = np.ndarray(shape, dtype, elements)
    except ValueError as error:  # no elements, but dimensions whose product is too large
        raise TensorError(f"TensorProto.tensor_shape: NumPy cannot hold {shape}") from error
    if not array.size:
        array = np.empty_like(array)  # so that it needs no flag
    if not (array.flags.writeable or (_NUMPY_HAS_VERSIONS and max_version and max_version[0] >= 1)):
        raise BufferError(
            "copy=False would share read-only memory, and saying so needs DLPack 1.0 in the "
            "consumer, and NumPy 2.1"
        )
    capsule = array.__dlpack__(**{"max_version": max_version} if _NUMPY_HAS_VERSIONS else {})
    if code is not None:
        glue.dlpack_code(capsule, code)
    if copied:
        glue.dlpack_mark_copied(capsule)
    return capsule


class _Relabelled:
    """A DLPack source that gives unsigned integers in place of a type that NumPy lacks."""

    def __init__(self, source: Any) -> None:
        self._source = source
        self.data_type: int | None = None

    def __dlpack_device__(self) -> Any:
        return self._source.__dlpack_device__()

    def __dlpack__(self, **options: Any) -> Any:
        capsule = self._source.__dlpack__(**options)
        code = glue.dlpack_code(capsule)
        for data_type, known in _CODES.items():
            if code == known:
                self.data_type = data_type
                glue.dlpack_code(capsule, _UNSIGNED)
        return capsule


def import_array(source: Any) -> NDArray[Any]:
    """An array over a DLPack source's own memory."""
    relabelled = _Relabelled(source)
    try:
        array: NDArray[Any] = np.from_dlpack(relabelled)
    except (BufferError, RuntimeError, TypeError) as error:
        raise TensorError(f"cannot read this {type(source).__name__} by DLPack: {error}") from error
    return array if relabelled.data_type is None else array.view(numpy_dtypes[relabelled.data_type])
