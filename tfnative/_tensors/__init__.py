"""Turns tensors into arrays and back."""

from tfnative._tensors.arrays import as_numpy, set_numpy

__all__ = ["as_numpy", "set_numpy"]
