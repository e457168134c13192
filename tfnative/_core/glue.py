"""The compiled module: cffi's `ffi` and `lib`, and the glue in native/python. See glue.pyi."""

try:
    from _tfnative.binding import *  # noqa: F403
    from _tfnative.binding import lib
except ModuleNotFoundError as error:
    if error.name != "_tfnative":
        raise
    raise ImportError("tfnative is not built: run `pip install .` in its checkout") from error

abi = lib
Handle = int
