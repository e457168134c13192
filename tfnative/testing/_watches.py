"""The library's watches, which see what C and C++ do as well as Python."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tfnative._core import Buffer, Owner, abi, lib, own

if TYPE_CHECKING:
    from typing_extensions import Self


class Watch:
    """Watches every thread, from now until its `with` ends or it is dropped."""

    def __init__(self, flags: int) -> None:
        self._watch = own(Owner, lib.tfn_watch_begin, flags)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        lib.tfn_close(self._watch._handle)

    def report(self) -> str:
        """What it has seen so far, or an empty string."""
        return str(own(Buffer, lib.tfn_watch_report, self._watch._handle), "utf-8", "replace")


def poisoning(catch_misuse: bool) -> Watch:
    misuses = abi.TFN_WATCH_FREED_READS | abi.TFN_WATCH_RELEASES
    return Watch(misuses if catch_misuse else abi.TFN_WATCH_POISON)
