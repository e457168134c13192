"""Records that a Dataset has fetched, as messages or as bytes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from tfnative.records._damage import fail
from tfnative.records._index import Index
from tfnative.records._read import messages_in

if TYPE_CHECKING:
    from numpy.typing import NDArray


class MessageRows:
    """Reads a Dataset's records as messages of `cls`, or as `bytes`. Threads may share one."""

    def __init__(self, cls: Any) -> None:
        self.cls = cls

    def row(self, index: Index, position: int) -> Any:
        return self.rows(index, np.array([position], np.int64))[0]

    def rows(self, index: Index, picks: NDArray[np.int64]) -> list[Any]:
        chunk = index.chunk_of(index.fetch_all(picks)[0], picks)
        return chunk.records() if self.cls is bytes else list(messages_in([chunk], self.cls, fail))

    batch = rows
