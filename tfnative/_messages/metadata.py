"""C++'s Metadata: a message type's descriptor and reflection, together."""

from __future__ import annotations

from tfnative._core.getters import guard_getters
from tfnative._messages.reflection import Reflection
from tfnative._schema.descriptors import Descriptor


@guard_getters
class Metadata:
    """What `GetMetadata()` gives. As in JavaCPP, the members of a C++ struct are methods."""

    __slots__ = ("_reflection",)

    def __init__(self, reflection: Reflection) -> None:
        self._reflection = reflection

    def descriptor(self) -> Descriptor:
        """Give the message type's descriptor."""
        return self._reflection._descriptor

    def reflection(self) -> Reflection:
        """Give the message type's reflection."""
        return self._reflection

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Metadata):
            return NotImplemented
        return self.descriptor() == other.descriptor()

    def __hash__(self) -> int:
        return hash(self.descriptor())

    def __repr__(self) -> str:
        return f"<Metadata {self.descriptor().full_name()}>"
