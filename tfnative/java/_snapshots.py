"""A builder's large children as built messages. A loop that reads one copies it only once."""

from __future__ import annotations

from typing import Any, NamedTuple

from tfnative._core import Owner, abi, lib, own
from tfnative.java._registry import built


class _Snapshot(NamedTuple):
    source: Owner  # keeps the count of its changes going
    revision: int
    message: Owner


def snapshot(builder: Any, number: int, cls: type[Owner], child: Owner) -> Any:
    """An immutable copy of `child`, which is in the builder's field `number`."""
    known: dict[int, _Snapshot] = getattr(builder, "_snapshots", {})
    last = known.get(number)
    if last and last.revision == lib.tfn_private_revision(child._handle, last.source._handle):
        return last.message
    known.pop(number, None)
    if not (revision := lib.tfn_private_revision(child._handle, 0)):
        return built(cls, child)
    source = own(Owner, lib.tfn_share, child._handle, abi.TFN_CONST)
    message = built(cls, child)
    builder._snapshots = known | {number: _Snapshot(source, revision, message)}
    return message


def forget_snapshots(builder: Any, number: int | None) -> None:
    known = getattr(builder, "_snapshots", {})
    known.clear() if number is None else known.pop(number, None)
