"""The options that get past a fault in text or JSON, and how an error spells them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from tfnative._core import abi

_as_flags = ContextVar("as_flags", default=False)


@contextmanager
def spelled_as_flags() -> Iterator[None]:
    """Within this, an error names the command line's option in place of Python's keyword."""
    token = _as_flags.set(True)
    try:
        yield
    finally:
        _as_flags.reset(token)


def spelled(keyword: str) -> str:
    return f"--{keyword.replace('_', '-')}" if _as_flags.get() else f"{keyword}=True"


class Reading(NamedTuple):
    """What a parser lets through."""

    lenient: bool = False
    discard_unknown: bool = False
    discard_keyword: str = "discard_unknown"  # what the caller's function calls that

    @property
    def flags(self) -> int:
        lenient = abi.TFN_PRIVATE_LENIENT if self.lenient else 0
        return lenient | (abi.TFN_PRIVATE_SKIP_UNKNOWN if self.discard_unknown else 0)

    def looser(self, form: str) -> Iterator[tuple[Reading, str]]:
        """Each reading that has one more option, and what an error says of that option."""
        if not self.lenient:
            twice = "a field that is set twice or " if form == "text" else ""
            advice = f"{spelled('lenient')} allows {twice}a missing required field"
            yield self._replace(lenient=True), advice
        if not self.discard_unknown:
            advice = f"{spelled(self.discard_keyword)} drops what the schema lacks"
            yield self._replace(discard_unknown=True), advice


STRICT = Reading()
