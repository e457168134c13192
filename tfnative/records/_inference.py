"""Working out the features of Examples from the Examples themselves."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from tfnative._core import abi, lib
from tfnative.records._chunks import Chunk, read_chunks
from tfnative.records._damage import Handler, Location, OnError, fail, handler_for
from tfnative.records._features import KIND_NAMES, Dense, Feature, FeatureList, Features, Ragged
from tfnative.records._source import Files, list_files

SAMPLE_SIZE = 1000
_WHOLE_RECORDS = abi.TFN_EXHAUSTIVE | abi.TFN_WITH_FEATURE_LISTS


@dataclass
class Use:
    """How the records so far have used one name: with a list each, or with a list each step."""

    kind: int
    lists: int
    shortest: int
    longest: int
    has_gap: bool = False  # a step with no list


def not_an_example(cause: str) -> str:
    return f"it is not an Example: {cause}"


def noun(is_feature_list: bool) -> str:
    return "feature list" if is_feature_list else "feature"


class Survey:
    def __init__(self, flags: int = _WHOLE_RECORDS) -> None:
        self._flags = flags
        self.records = 0
        # By name, and whether it is a feature list's.
        self.uses: dict[tuple[str, bool], Use] = {}
        # The first record that no one column for each name could hold with those before it.
        self.conflict: tuple[Location, str] | None = None

    def add(self, chunk: Chunk, handler: Handler) -> None:
        while chunk:
            run = chunk.run(lib.tfn_private_survey_examples, self._flags)
            self.records += run.done
            rows = np.frombuffer(run.found, np.int64).reshape(-1, 8).tolist()
            for start, size, is_feature_list, kind, first, lists, shortest, longest in rows:
                name = str(memoryview(chunk.data)[start : start + size], "utf-8", "surrogateescape")
                cause = self._merge(
                    name, bool(is_feature_list), Use(kind, lists, shortest, longest)
                )
                if cause and self.conflict is None:
                    self.conflict = chunk.locate(first), cause
            if run.malformed:
                chunk.report(run.done, not_an_example(run.malformed), handler)
            chunk = chunk.part(run.done + 1)

    def _merge(self, name: str, is_feature_list: bool, new: Use) -> str | None:
        use = self.uses.setdefault((name, is_feature_list), Use(abi.TFN_NO_LIST, 0, 0, 0))
        if new.kind == abi.TFN_NO_LIST:
            use.has_gap = True
            return None
        if use.kind == abi.TFN_NO_LIST:
            use.kind, use.shortest = new.kind, new.shortest
        if use.kind != new.kind:
            kinds = f"{KIND_NAMES[new.kind]} here and {KIND_NAMES[use.kind]} before"
            return f"the {noun(is_feature_list)} {name!r} is {kinds}"
        use.lists += new.lists
        use.shortest, use.longest = min(use.shortest, new.shortest), max(use.longest, new.longest)
        if (twin := self.uses.get((name, not is_feature_list))) and twin.lists:
            return f"{name!r} names both a feature and a feature list; pass `features` to pick one"
        return None

    def _form(self, use: Use, is_feature_list: bool) -> Feature:
        is_everywhere = not use.has_gap if is_feature_list else use.lists == self.records
        form: Dense | Ragged = Ragged(KIND_NAMES[use.kind])
        if is_everywhere and use.shortest == use.longest > 0:
            form = Dense(form.dtype, () if use.longest == 1 else (use.longest,))
        return FeatureList(form) if is_feature_list else form

    def features(self) -> Features:
        """Each with the kind that it had first."""
        return {
            name: self._form(use, is_feature_list)
            for (name, is_feature_list), use in sorted(self.uses.items())
            if use.lists
        }

    def settled_features(self) -> Features:
        if self.conflict:
            fail(*self.conflict, None)
        return self.features()

    def add_sample(self, chunks: Iterator[Chunk], limit: int | None, handler: Handler) -> None:
        """Add chunks until `limit` Examples are in, and read no more than that takes."""
        for chunk in chunks:
            while chunk:
                wanted = len(chunk) if limit is None else limit - self.records
                self.add(chunk.part(0, wanted), handler)
                if self.records == limit:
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
    return survey.settled_features()
