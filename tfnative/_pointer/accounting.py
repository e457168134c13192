"""Pointer's static methods that measure and cap memory."""

from __future__ import annotations

import gc
import operator
import os
import re

from tfnative._core import abi, glue, lib

_UNITS = ("", "K", "M", "G", "T")


def _limit(value: int | str) -> int:
    return Accounting.parseBytes(value) if isinstance(value, str) else operator.index(value)


class Accounting(glue.PointerState):
    __slots__ = ()

    @staticmethod
    def totalBytes() -> int:
        """Count the bytes of top-level messages, arrays, arena blocks, payloads and raw memory."""
        return lib.tfn_read_counter(abi.TFN_TRACKED_BYTES)

    @staticmethod
    def totalCount() -> int:
        """Count the native objects that something holds, as `live_objects()` does."""
        return lib.tfn_live_objects()

    @staticmethod
    def maxBytes(limit: int | str | None = None) -> int:
        """Give the cap on `totalBytes()`, after setting it to `limit` if that is given.

        `limit` is a count of bytes, or text for `parseBytes`, and 0 means no cap. An allocation
        past the cap raises MemoryError.
        """
        if limit is not None:
            lib.tfn_set_max_bytes(_limit(limit))
        return lib.tfn_read_counter(abi.TFN_MAX_BYTES)

    @staticmethod
    def maxPhysicalBytes(limit: int | str | None = None) -> int:
        """Give the cap on `physicalBytes()`, after setting it to `limit` if that is given.

        `limit` is a count of bytes, or text for `parseBytes`, and 0 means no cap. An allocation
        past the cap raises MemoryError.
        """
        if limit is not None:
            lib.tfn_private_set_max_physical_bytes(_limit(limit))
        return lib.tfn_private_max_physical_bytes()

    @staticmethod
    def physicalBytes() -> int:
        """Give the bytes of the process's resident memory, without the files that it maps."""
        return lib.tfn_private_physical_bytes()

    @staticmethod
    def physicalBytesInaccurate(maxSize: int = 0) -> int:
        """Give `physicalBytes()`, which is quick already. `maxSize` is ignored."""
        return Accounting.physicalBytes()

    @staticmethod
    def totalPhysicalBytes() -> int:
        """Give the size of the machine's memory, in bytes."""
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")

    @staticmethod
    def availablePhysicalBytes() -> int:
        """The machine's free memory."""
        return lib.tfn_private_available_bytes()

    @staticmethod
    def trimMemory() -> bool:
        """Ask the allocator to return free memory to the system, and say whether it did."""
        return bool(lib.tfn_private_trim_memory())

    @staticmethod
    def formatBytes(count: int) -> str:
        """Give a `count` of bytes as text such as "512M".

        It takes the smallest unit that keeps the number under 102,400, and rounds down.
        """
        count, unit = operator.index(count), 0
        while count >= 100 * 1024 and unit < len(_UNITS) - 1:
            count, unit = count // 1024, unit + 1
        return f"{count}{_UNITS[unit]}"

    @staticmethod
    def parseBytes(text: str, relativeMultiple: int | None = None) -> int:
        """Give the count of bytes that `text` stands for, such as "512M", "2 gb" or "50%".

        A percentage is of `relativeMultiple`, or else of the machine's memory. Any other text
        raises ValueError.
        """
        match = re.fullmatch(r"(\d+)\s*(?:(%)|([KMGT])B?)?\s*", text, re.IGNORECASE | re.ASCII)
        if match is None:
            raise ValueError(f"{text!r:.80} is not a count of bytes, such as 512M or 50%")
        if not match[2]:
            return int(match[1]) << 10 * _UNITS.index((match[3] or "").upper())
        whole = Accounting.totalPhysicalBytes() if relativeMultiple is None else relativeMultiple
        return int(match[1]) * whole // 100

    @staticmethod
    def deallocateReferences() -> None:
        """Free the pointers that only reference cycles hold. Others go with their last use."""
        gc.collect()

    @staticmethod
    def interruptDeallocatorThread() -> None:
        """Do nothing, because tfnative has no thread that frees pointers, as JavaCPP has."""
