"""The Python stage that pipeline.cc runs on each message."""

import tfnative as tfn

kept: list[tfn.RunCallableResponse] = []


def process(handle: int, keep: bool) -> tuple[int, int, int]:
    """Append the squares of the first tensor, and say where this side found things."""
    response = tfn.interop.from_handle(handle, tfn.RunCallableResponse)
    values = tfn.as_numpy(response.fetch(0))
    squares = values * values
    tfn.set_numpy(response.add_fetch(), squares, alias=True)
    if keep:
        kept.append(response)
    return response.address(), values.ctypes.data, squares.ctypes.data


def drop_kept() -> int:
    """Release the messages that C++ has let go of, and count those that were still whole."""
    whole = sum(tfn.as_numpy(response.fetch(1)).size == 1024 for response in kept)
    kept.clear()
    return whole
