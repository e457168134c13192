"""Decoding chunks of Examples straight into the arrays of a batch."""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterable, Iterator

from tfnative._core import abi, ffi, glue, lib
from tfnative._core.glue import FeatureColumns
from tfnative._errors import RecordError
from tfnative.records._chunks import Chunk
from tfnative.records._damage import Handler, fail
from tfnative.records._features import Dense, FeatureList, Features, kind_of, list_form
from tfnative.records._inference import new_state, not_an_example
from tfnative.records._misfits import explain

# Empty records also fill rows. This bounds what one native call makes of them, and so its time.
_MOST_AT_ONCE = 4 << 20
_VALUE_SIZE = 8


def _default_bytes(form: Dense) -> bytes:
    assert form.default is not None
    if form.dtype.kind != "O":
        return form.default.tobytes()
    joined = glue.join_strings(form.default.ravel().tolist())
    assert joined is not None
    return joined


class Decoder:
    """Decodes Examples into columns by their features. Threads may share one.

    With `inferred` features, a record may have no others, because nobody chose to leave them out.
    """

    def __init__(self, features: Features, *, inferred: bool, for_arrow: bool = False) -> None:
        self.features = features
        constants, described = bytearray(), array("q")
        has_lists, cells = inferred, len(features) + 1
        for name, feature in features.items():
            form, length, default_count = list_form(feature), -1, -1
            name_start = len(constants)
            constants += name.encode("utf-8", "surrogateescape")
            name_end = len(constants)
            if isinstance(form, Dense):
                length = math.prod(form.shape)
                if form.default is not None:
                    constants += _default_bytes(form)
                    default_count = form.default.size
                    cells += length
            has_lists |= (is_list := isinstance(feature, FeatureList))
            name_size, kind = name_end - name_start, kind_of(form)
            described.extend(
                (name_start, name_size, kind, is_list, length, name_end, default_count)
            )
        self._flags = (
            (abi.TFN_EXHAUSTIVE if inferred else 0)
            | (abi.TFN_WITH_FEATURE_LISTS if has_lists else 0)
            | (abi.TFN_FOR_ARROW if for_arrow else 0)
        )
        plan, table = new_state(), ffi.from_buffer("tfn_private_feature[]", described)
        lib.tfn_private_plan_examples(
            plan, bytes(constants), len(constants), table, len(features), self._flags
        )
        self._plan = ffi.buffer(plan)
        # About the bytes that a record takes in the columns if it has no feature.
        self.least_row_size = cells * _VALUE_SIZE
        self._most_at_once = _MOST_AT_ONCE // self.least_row_size + 1

    def new_columns(self) -> FeatureColumns:
        return FeatureColumns(self._plan, len(self.features))

    def decode(
        self, chunks: Iterable[Chunk], handler: Handler, most_rows: int, enough: float = math.inf
    ) -> Iterator[FeatureColumns]:
        """Give columns with `most_rows`, or with whole chunks of `enough` bytes, or with the rest.

        The caller must finish them before it asks for the next.
        """
        columns = self.new_columns()
        try:
            for chunk in chunks:
                start, count = 0, len(chunk)
                while start < count:
                    stop = min(count, start + most_rows - columns.rows)
                    start = self._add(columns, chunk, start, stop, handler)
                    if columns.rows == most_rows:
                        yield columns
                if columns.rows and columns.input_size >= enough:
                    yield columns
        except RecordError:
            if columns.rows:
                yield columns
            raise
        if columns.rows:
            yield columns

    def decode_whole(self, chunk: Chunk) -> FeatureColumns:
        columns = self.new_columns()
        start = self._add(columns, chunk, 0, len(chunk), fail)  # even no rows have their splits
        while start < len(chunk):
            start = self._add(columns, chunk, start, len(chunk), fail)
        return columns

    def _add(
        self, columns: FeatureColumns, chunk: Chunk, start: int, stop: int, handler: Handler
    ) -> int:
        """Add some of these records, and return where to go on."""
        stop = min(stop, start + self._most_at_once)
        reached, malformed = columns.add(chunk.data, chunk.spans, start, stop)
        if malformed:
            chunk.report(reached, not_an_example(malformed), handler)
            return reached + 1
        if reached < stop:
            cause = explain(chunk.part(reached, reached + 1), self.features, self._flags)
            raise chunk.locate(reached).error(cause)
        return reached
