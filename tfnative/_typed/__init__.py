"""Holds only stubs: the types of the classes that are made at run time."""
