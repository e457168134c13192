"""Share messages with a host by raw pointer, in both directions. Usage: run.py libhost.so"""

import ctypes
import sys
from typing import Any

import tfnative as tfn
from tfnative import interop

host = ctypes.CDLL(sys.argv[1])
host.add_ones.argtypes = [ctypes.c_void_p, ctypes.c_int]
host.delete_response.argtypes = [ctypes.c_void_p]
host.add_ones.restype = host.new_response.restype = ctypes.c_void_p

# C++ makes a message, Python adopts it, and C++ calls add_fetch() on the object that Python holds.
made = host.new_response()
response = interop.adopt(made, tfn.RunCallableResponse)
with interop.lend(response) as address:
    content = host.add_ones(address, 1000)
assert address == made == response.address()
assert tfn.as_numpy(response.fetch(0)).ctypes.data == content
host.delete_response(interop.disown(response))
print(f"C++ and Python shared the response at {address:#x} and its tensor at {content:#x}.")

# The host lends a message on its arena, and Python keeps more than it should.
kept: dict[str, Any] = {}


@ctypes.CFUNCTYPE(None, ctypes.c_int64, ctypes.c_void_p)
def stage(handle: int, first_bytes: int) -> None:
    lent = interop.from_handle(handle, tfn.RunCallableResponse)
    ones = tfn.as_numpy(lent.fetch(0))
    tfn.set_numpy(lent.add_fetch(), ones + 1)
    kept.update(response=lent, ones=ones, first_bytes=first_bytes)


assert host.serve(stage) == 2
assert kept["ones"].ctypes.data == kept["first_bytes"] and kept["ones"].sum() == 1000
try:
    kept["response"].fetch_size()
except tfn.StalePointerError as error:
    print("After the loan, the array is intact and", error)
else:
    raise AssertionError("a pointer outlived the loan")
