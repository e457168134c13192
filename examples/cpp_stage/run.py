"""Call a C++ stage on a message that Python holds. Usage: run.py libstage.so"""

import ctypes
import sys

import numpy as np

import tfnative as tfn

stage = ctypes.CDLL(sys.argv[1]).append_scaled
stage.argtypes = [ctypes.c_int64, ctypes.c_float, ctypes.c_void_p]
stage.restype = ctypes.c_char_p

scores = np.arange(1 << 20, dtype=np.float32).reshape(1024, 1024)
response = tfn.RunCallableResponse()
tfn.set_numpy(response.add_fetch(), scores, alias=True)

seen_by_cpp = (ctypes.c_size_t * 3)()
failure = stage(tfn.interop.handle(response), 2.0, seen_by_cpp)
assert failure is None, failure

scaled = tfn.as_numpy(response.fetch(1))
assert np.array_equal(scaled, scores * 2)
assert list(seen_by_cpp) == [response.address(), scores.ctypes.data, scaled.ctypes.data]
print(f"Both sides see the response at {response.address():#x}, and neither tensor was copied.")

wrong = tfn.NodeDef()
failure = stage(tfn.interop.handle(wrong), 2.0, seen_by_cpp)
print("A wrong message is an error:", failure.decode())
