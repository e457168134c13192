"""Chunks of Examples as blocks of columns, in the library's memory."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from tfnative._core import Buffer, abi, ffi, lib, own
from tfnative.records._chunks import Chunk
from tfnative.records._damage import Handler
from tfnative.records._features import Dense, FeatureList, Features, kind_of, list_form
from tfnative.records._inference import not_an_example
from tfnative.records._misfits import explain

if TYPE_CHECKING:
    from _tfnative.declarations import tfn_private_run

# Records times features in one call, which bounds the row splits of very wide files.
_MAX_CELLS = 1 << 19
# A tfn_private_decoded as int64s: where each part's start is, which its size follows.
VALUES, JOINED, SPLITS, PRESENT, STEPS, HAS_STEPS, WORDS_PER_COLUMN = range(0, 14, 2)


class Block(NamedTuple):
    """Rows of every feature, all still ragged: a dense feature's list is whole or absent."""

    rows: int
    found: Buffer
    data: bytes  # which the slices of bytes values point into

    def places(self, count: int) -> list[list[int]]:
        words = memoryview(self.found).cast("q")[: count * WORDS_PER_COLUMN].tolist()
        starts = range(0, len(words), WORDS_PER_COLUMN)
        return [words[start : start + WORDS_PER_COLUMN] for start in starts]


class Decoder:
    """With `inferred` features, a record may have no others: nobody chose to leave them out.

    Threads may share one.
    """

    def __init__(self, features: Features, *, inferred: bool, joins_bytes: bool = False) -> None:
        self.features = features
        has_lists = inferred or any(isinstance(f, FeatureList) for f in features.values())
        self._flags = (
            abi.TFN_EXHAUSTIVE * inferred
            | abi.TFN_WITH_FEATURE_LISTS * has_lists
            | abi.TFN_JOIN_BYTES * joins_bytes
        )
        self._names = [ffi.from_buffer(name.encode(errors="surrogateescape")) for name in features]
        self._specs = ffi.new("tfn_private_feature[]", len(features))
        for spec, name, feature in zip(self._specs, self._names, features.values(), strict=True):
            form = list_form(feature)
            spec.name, spec.name_size, spec.kind = name, len(name), kind_of(form)
            spec.is_feature_list = form is not feature
            spec.length = math.prod(form.shape) if isinstance(form, Dense) else -1
            spec.required = isinstance(form, Dense) and form.default is None
        self.most_rows = _MAX_CELLS // (len(features) + 1) + 1

    def blocks(self, chunks: Iterable[Chunk], handler: Handler) -> Iterator[Block]:
        for chunk in chunks:
            while chunk:
                part = chunk.part(0, self.most_rows)
                block, malformed = self.block_of(part)
                yield block
                taken = block.rows
                if malformed:
                    part.report(taken, not_an_example(malformed), handler)
                    taken += 1
                elif taken < len(part):
                    cause = explain(part.part(taken, taken + 1), self.features, self._flags)
                    raise part.locate(taken).error(cause)
                if taken == len(chunk):
                    break
                chunk = chunk.part(taken)

    def block_of(self, chunk: Chunk) -> tuple[Block, str | None]:
        """The rows before any fault, and what is malformed in the next record."""
        run = chunk.run(lib.tfn_private_decode_examples, self._specs, len(self._names), self._flags)
        return Block(run.done, run.found, chunk.data), run.malformed

    def decode(self, run: tfn_private_run) -> Buffer:
        """The short way, for a caller that goes to `blocks` if `run` tells of a fault."""
        decode = lib.tfn_private_decode_examples
        return own(Buffer, decode, run, self._specs, len(self._names), self._flags)
