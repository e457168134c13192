"""Writes .pyi stubs of the pointer classes."""
