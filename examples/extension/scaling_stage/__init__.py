"""A C++ stage over tfnative's messages."""

# This loads libtfnative.so, so the module finds it even where it is installed in another folder.
import tfnative  # noqa: F401

# isort: split
from scaling_stage._native import largest, ramp, scale

__all__ = ["largest", "ramp", "scale"]
