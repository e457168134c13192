"""Working out the features of Examples from the Examples themselves."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from tfnative._core import lib
from tfnative.records._chunks import Chunk, read_chunks
from tfnative.records._damage import Handler, Location, OnError, fail, handler_for
from tfnative.records._features import KIND_NAMES, Dense, Features, Ragged
from tfnative.records._source import Files, list_files

SAMPLE_SIZE = 1000


@dataclass
class Use:
    """How the records so far have used one name."""

    kind: int
    records: int
    shortest: int
    longest: int


def not_an_example(cause: str) -> str:
    return f"it is not an Example: {cause}"


class Survey:
    def __init__(self, *, exhaustive: bool = True) -> None:
        self._exhaustive = exhaustive
        self._records = 0
        self.uses: dict[str, Use] = {}
        # The first record in which a name has a second kind.
        self.conflict: tuple[Location, str] | None = None

    def add(self, chunk: Chunk, handler: Handler) -> None:
        while chunk:
            run = chunk.run(lib.tfn_private_survey_examples, self._exhaustive)
            self._records += run.done
            rows = np.frombuffer(run.found, np.int64).reshape(-1, 7).tolist()
            for start, size, kind, first, records, shortest, longest in rows:
                name = chunk.data[start : start + size].decode(errors="surrogateescape")
                use = self.uses.setdefault(name, Use(kind, 0, shortest, longest))
                if use.kind == kind:
                    use.records += records
                    use.shortest = min(use.shortest, shortest)
                    use.longest = max(use.longest, longest)
                elif self.conflict is None:
                    kinds = f"{KIND_NAMES[kind]} here and {KIND_NAMES[use.kind]} before"
                    self.conflict = chunk.locate(first), f"the feature {name!r} is {kinds}"
            if run.malformed:
                chunk.report(run.done, not_an_example(run.malformed), handler)
            chunk = chunk.part(run.done + 1)

    def features(self) -> Features:
        """Each with the kind that it had first."""
        features: Features = {}
        for name, use in sorted(self.uses.items()):
            if use.records == self._records and use.shortest == use.longest > 0:
                shape = () if use.longest == 1 else (use.longest,)
                features[name] = Dense(KIND_NAMES[use.kind], shape)
            else:
                features[name] = Ragged(KIND_NAMES[use.kind])
        return features

    def add_sample(self, chunks: Iterator[Chunk], limit: int | None, handler: Handler) -> None:
        """Add chunks until `limit` Examples are in, and read no more than that takes."""
        for chunk in chunks:
            while chunk:
                wanted = len(chunk) if limit is None else limit - self._records
                self.add(chunk.part(0, wanted), handler)
                if self._records == limit:
                    return
                chunk = chunk.part(wanted)


def infer_features(
    path: Files, *, limit: int | None = SAMPLE_SIZE, on_error: OnError = "raise"
) -> Features:
    """Give the `features` that `batches` would infer from the first `limit` Examples, or from all.

    A feature that is sometimes missing or varies in length is Ragged, and any other is Dense.
    """
    if limit is not None and operator.index(limit) < 1:
        raise ValueError(f"limit must be at least 1, or None, not {limit}")
    handler = handler_for(on_error)
    survey = Survey()
    with closing(read_chunks(list_files(path), handler)) as chunks:
        survey.add_sample(chunks, limit, handler)
    if survey.conflict:
        fail(*survey.conflict, None)
    return survey.features()
