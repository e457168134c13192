"""A TensorShapeProto's sizes, and how a shape is shown."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any


def sizes_of(shape: Any) -> list[int] | None:
    """The size of each dimension, which is -1 if unknown. None if the rank is unknown."""
    return None if shape.unknown_rank() else [dim.size() for dim in shape.dim()]


def sizes_text(sizes: Sequence[int] | None, *, has_more: bool = False) -> str:
    """A shape as "[2, ?, 3]". Dots stand for an unknown rank, or for sizes that are left out."""
    texts = ["?" if size < 0 else str(size) for size in sizes or ()]
    return f"[{', '.join([*texts, '...'] if has_more or sizes is None else texts)}]"
