"""How much memory a message stands for, which Dask and others ask through `sys.getsizeof`."""

from tfnative._core import Owner, lib
from tfnative._errors import Error


def held_bytes(message: Owner) -> int:
    """Give the message's size on the wire, which counts every payload and copies none."""
    try:
        return int(lib.tfn_byte_size(message._handle))
    except Error:  # a stale pointer holds nothing
        return 0
