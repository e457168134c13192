"""Parses and serializes buffers and streams."""

from tfnative._wire.codec import parse, serialize, serialize_chunks

__all__ = ["parse", "serialize", "serialize_chunks"]
