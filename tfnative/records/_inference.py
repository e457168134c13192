"""Working out the features of Examples from the Examples themselves."""

from __future__ import annotations

import functools
import operator
import struct
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING, NamedTuple

from tfnative._core import Buffer, abi, ffi, lib, own
from tfnative.records._chunks import Chunk, read_chunks
from tfnative.records._damage import Handler, Location, OnError, fail, handler_for
from tfnative.records._features import KIND_NAMES, Dense, Feature, FeatureList, Features, Ragged
from tfnative.records._source import Files, list_files

if TYPE_CHECKING:
    from _tfnative.declarations import tfn_private_state

SAMPLE_SIZE = 1000
_WHOLE_RECORDS = abi.TFN_EXHAUSTIVE | abi.TFN_WITH_FEATURE_LISTS
_COUNT, _CONFLICT, _USE = struct.Struct("q"), struct.Struct("4q"), struct.Struct("8q")


class Use(NamedTuple):
    """How the records so far have used one name: with a list each, or with a list each step."""

    kind: int
    lists: int
    shortest: int
    longest: int
    has_gap: int  # a step with no list


def new_state() -> tfn_private_state:
    """Make a native state. It gets its destructor while empty, so an interrupt cannot leak it."""
    state: tfn_private_state = ffi.gc(ffi.new("tfn_private_state*"), lib.tfn_private_free_state)
    return state


def not_an_example(cause: str) -> str:
    return f"it is not an Example: {cause}"


def noun(is_feature_list: bool) -> str:
    return "feature list" if is_feature_list else "feature"


def _name_of(data: memoryview) -> str:
    return str(data, "utf-8", "surrogateescape")


def _conflict_in(chunk: Chunk, found: memoryview) -> tuple[Location, str]:
    record, is_feature_list, kind, earlier_kind = _CONFLICT.unpack_from(found)
    name = _name_of(found[_CONFLICT.size :])
    if kind == earlier_kind:
        cause = f"{name!r} names both a feature and a feature list; pass `features` to pick one"
    else:
        kinds = f"{KIND_NAMES[kind]} here and {KIND_NAMES[earlier_kind]} before"
        cause = f"the {noun(is_feature_list)} {name!r} is {kinds}"
    return chunk.locate(record), cause


class Survey:
    def __init__(self, flags: int = _WHOLE_RECORDS) -> None:
        self._flags, self._state = flags, new_state()
        self.records = 0
        # The first record that no one column for each name could hold with those before it.
        self.conflict: tuple[Location, str] | None = None

    def add(self, chunk: Chunk, handler: Handler) -> None:
        while chunk:
            run = chunk.run(lib.tfn_private_survey_examples, self._state, self._flags)
            self.records += run.done
            if found := memoryview(run.found):
                self.conflict = _conflict_in(chunk, found)
            if run.malformed:
                chunk.report(run.done, not_an_example(run.malformed), handler)
            chunk = chunk.part(run.done + 1)

    def uses(self) -> dict[tuple[str, bool], Use]:
        """Give each use, by its name and by whether that names a feature list."""
        found = memoryview(own(Buffer, lib.tfn_private_surveyed_uses, self._state))
        end = _COUNT.size + _COUNT.unpack_from(found)[0] * _USE.size
        rows, names = _USE.iter_unpack(found[_COUNT.size : end]), found[end:]
        use_of = functools.cache(Use._make)  # most features of a wide record are alike
        return {
            (_name_of(names[row[0] : row[0] + row[1]]), row[2] == 1): use_of(row[3:])
            for row in rows
        }

    def _form(self, use: Use, is_feature_list: bool) -> Feature:
        is_everywhere = not use.has_gap if is_feature_list else use.lists == self.records
        form: Dense | Ragged = Ragged(KIND_NAMES[use.kind])
        if is_everywhere and use.shortest == use.longest > 0:
            form = Dense(form.dtype, () if use.longest == 1 else (use.longest,))
        return FeatureList(form) if is_feature_list else form

    def features(self) -> Features:
        """Give each name's form, with the kind of values that it had first."""
        form_of = functools.cache(self._form)
        forms = {
            name: form_of(use, is_list) for (name, is_list), use in self.uses().items() if use.lists
        }
        return {name: forms[name] for name in sorted(forms)}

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
    """Give the `features` that `batches` would infer from the first `limit` Examples.

    With `limit=None`, every record is looked at. A feature that is sometimes missing or varies in
    length is Ragged, and any other is Dense. One that has values of two kinds raises RecordError.
    `path` and `on_error` are as for `read`.
    """
    if limit is not None and operator.index(limit) < 1:
        raise ValueError(f"limit must be at least 1, or None, not {limit}")
    handler = handler_for(on_error)
    survey = Survey()
    with closing(read_chunks(list_files(path), handler)) as chunks:
        survey.add_sample(chunks, limit, handler)
    return survey.settled_features()
