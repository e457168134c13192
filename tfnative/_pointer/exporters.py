"""Keeping memory so that several threads can each take a view of it.

A memoryview and its slices share one count, which CPython does not change atomically. With no GIL,
two threads that slice one memoryview can therefore release it. So an object that threads may share
keeps what `exporter_of` gives, and each use makes its own `memoryview` of that.
"""

from __future__ import annotations

import sys

import numpy as np

from tfnative._core import glue

_HAS_GIL = "t" not in sys.abiflags


class _Part(glue.Window):
    """A range of another Window's bytes. Neither counts the views that it exports."""

    __slots__ = ()


def address_of(memory: memoryview) -> int:
    return int(np.frombuffer(memory, np.uint8).__array_interface__["data"][0])


def exporter_of(view: memoryview) -> memoryview | glue.Window:
    """Give an object that exports the bytes of a contiguous view, and keeps them valid."""
    if _HAS_GIL:  # the view is safe then, and the collector can see a cycle through it
        return view
    parent = view.obj
    if not isinstance(parent, _Part) or view.readonly != memoryview(parent).readonly:
        return _Part(glue.Window(view))  # type: ignore[arg-type]
    # A part of a part refers to the whole, so that slicing in a loop builds no chain.
    part = _Part(parent._whole)
    part._position = address_of(view) - address_of(parent._whole) if view.nbytes else 0
    part._limit = part._position + view.nbytes
    return part
