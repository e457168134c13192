"""TensorFlow's C++ fills a TensorProto that Python reads in place. Usage: run.py libfill.so"""

import ctypes
import sys

import numpy as np

import tfnative as tfn
from tfnative import interop

library = ctypes.CDLL(sys.argv[1])
library.fill.argtypes = [ctypes.c_void_p, ctypes.c_int, ctypes.c_int]
library.fill.restype = ctypes.c_void_p
library.last_value.argtypes = [ctypes.c_void_p]
library.last_value.restype = ctypes.c_float

response = tfn.RunCallableResponse()
tensor = response.add_fetch()
with interop.lend(tensor) as address:
    content = library.fill(address, 512, 256)

values = tfn.as_numpy(tensor, writable=True)
assert address == response.fetch(0).address() and values.ctypes.data == content
assert np.array_equal(values, np.arange(512 * 256, dtype=np.float32).reshape(512, 256))

values[-1, -1] = 0.5
with interop.lend(tensor, const=True) as address:
    assert library.last_value(address) == 0.5
print(f"TensorFlow and Python shared the TensorProto at {address:#x}, its bytes at {content:#x}.")
