"""TensorFlow's DataType numbers and their NumPy dtypes."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfnative._core.importing import import_late
from tfnative._errors import TensorError

DT_STRING, DT_BFLOAT16 = 7, 14

_PLAIN = {
    1: "float32",
    2: "float64",
    3: "int32",
    4: "uint8",
    5: "int16",
    6: "int8",
    8: "complex64",
    9: "int64",
    10: "bool",
    17: "uint16",
    18: "complex128",
    19: "float16",
    22: "uint32",
    23: "uint64",
}
_QUANTIZED = {11: "qint8", 12: "quint8", 13: "qint32", 15: "qint16", 16: "quint16"}
_ML_DTYPES = {
    14: "bfloat16",
    24: "float8_e5m2",
    25: "float8_e4m3fn",
    26: "float8_e4m3fnuz",
    27: "float8_e4m3b11fnuz",
    28: "float8_e5m2fnuz",
    29: "int4",
    30: "uint4",
    31: "int2",
    32: "uint2",
    33: "float4_e2m1fn",
}
_NUMBERS = {name: number for number, name in (_PLAIN | _ML_DTYPES).items()}


def dtype_name(number: int) -> str:
    """The name that TensorFlow's Python API has for a DataType."""
    names = _PLAIN | _QUANTIZED | _ML_DTYPES | {DT_STRING: "string", 20: "resource", 21: "variant"}
    return names.get(number, f"dtype {int(number)}")


class _NumpyDtypes(dict[int, "np.dtype[Any]"]):
    def __missing__(self, number: int) -> np.dtype[Any]:
        if number not in _ML_DTYPES:
            return self.setdefault(number, np.dtype((_PLAIN | _QUANTIZED)[number].lstrip("q")))
        name = _ML_DTYPES[number]
        try:
            scalar = getattr(import_late("ml_dtypes"), name)
        except (ImportError, AttributeError) as error:
            raise TensorError(
                f"NumPy has no {name}: it needs the optional ml_dtypes package "
                "(pip install 'ml_dtypes>=0.5')"
            ) from error
        return self.setdefault(number, np.dtype(scalar))


class _DataTypes(dict["np.dtype[Any]", int]):
    def __missing__(self, dtype: np.dtype[Any]) -> int:
        if dtype.kind in "OSUT":
            return DT_STRING
        if dtype.name in _NUMBERS:
            return self.setdefault(dtype, _NUMBERS[dtype.name])
        # TensorFlow spells a quantized dtype as a struct with one field of that name.
        for number, name in _QUANTIZED.items():
            if dtype.newbyteorder("=") == np.dtype([(name, name[1:])]):
                return number
        raise TensorError(f"TensorFlow has no dtype for NumPy's {dtype}")


def data_type_of(dtype: Any) -> int:
    """Give the DataType for an argument that is one, or is NumPy's or TensorFlow's dtype."""
    dtype = getattr(dtype, "as_datatype_enum", dtype)
    if isinstance(dtype, int) and not isinstance(dtype, bool):
        if dtype not in _PLAIN | _QUANTIZED | _ML_DTYPES and dtype != DT_STRING:
            raise TensorError(f"{dtype_name(dtype)} has no array form")
        return int(dtype)
    if dtype is None:  # NumPy would take it for float64
        raise TypeError("expected a dtype, such as np.float32 or tfn.DT_FLOAT, not None")
    if isinstance(dtype, str) and dtype in _ML_DTYPES.values():
        return _NUMBERS[dtype]
    return data_types[np.dtype(dtype)]


numpy_dtypes = _NumpyDtypes()
data_types = _DataTypes()
