"""Chunks of Examples as columns, and what to say when a record does not fit them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tfnative._core import ffi, glue, lib
from tfnative.records._chunks import Chunk
from tfnative.records._damage import Handler, ignore
from tfnative.records._features import KIND_NAMES, Dense, Features, Ragged, kind_of
from tfnative.records._inference import Survey, Use, not_an_example

if TYPE_CHECKING:
    from numpy.typing import NDArray

# Records times features in one call, which bounds the row splits of very wide files.
_MAX_CELLS = 1 << 19


class Block(NamedTuple):
    """Rows of every feature, all still ragged: a dense feature's row is whole or empty."""

    rows: int
    values: list[NDArray[Any]]
    row_splits: NDArray[np.int64]  # a row for each feature


def _misfit(feature: Dense | Ragged | None, use: Use | None) -> tuple[str, Ragged | None] | None:
    """How a record's list breaks a feature's form, and the form that would read both."""
    if use is None:
        required = isinstance(feature, Dense) and feature.default is None
        return ("is missing", Ragged(feature.dtype)) if feature and required else None
    kind = KIND_NAMES[use.kind]
    if feature is None:
        return "is not in the records that the features were inferred from", Ragged(kind)
    if use.kind != kind_of(feature):
        return f"holds {kind}, not {KIND_NAMES[kind_of(feature)]}", None
    if isinstance(feature, Dense) and use.longest != math.prod(feature.shape):
        return f"has {use.longest} values, not {math.prod(feature.shape)}", Ragged(kind)
    return None


class Decoder:
    """With `inferred` features, a record may have no others: nobody chose to leave them out."""

    def __init__(self, features: Features, *, inferred: bool) -> None:
        self._features = features
        self._inferred = inferred
        self._names = [ffi.from_buffer(name.encode(errors="surrogateescape")) for name in features]
        self._specs = ffi.new("tfn_private_feature[]", len(features))
        for spec, name, feature in zip(self._specs, self._names, features.values(), strict=True):
            spec.name, spec.name_size, spec.kind = name, len(name), kind_of(feature)
            spec.length = math.prod(feature.shape) if isinstance(feature, Dense) else -1
            spec.required = isinstance(feature, Dense) and feature.default is None

    def blocks(self, chunks: Iterable[Chunk], handler: Handler) -> Iterator[Block]:
        most = _MAX_CELLS // (len(self._features) + 1) + 1
        for chunk in chunks:
            while chunk:
                part = chunk.part(0, most)
                block, malformed = self._decode(part)
                yield block
                taken = block.rows
                if malformed:
                    part.report(taken, not_an_example(malformed), handler)
                    taken += 1
                elif taken < len(part):
                    raise part.locate(taken).error(self._explain(part.part(taken, taken + 1)))
                chunk = chunk.part(taken)

    def _decode(self, chunk: Chunk) -> tuple[Block, str | None]:
        specs = self._specs
        splits = np.empty((len(specs), len(chunk) + 1), np.int64)
        output = ffi.from_buffer("int64_t[]", splits)
        run = chunk.run(lib.tfn_private_decode_examples, specs, len(specs), self._inferred, output)
        values = []
        counts = splits[:, run.done].tolist()
        for spec, feature, count in zip(specs, self._features.values(), counts, strict=True):
            if feature.dtype.kind == "O":
                spans = memoryview(run.found)[spec.values_at : spec.values_at + 16 * count]
                values.append(np.fromiter(glue.slices(chunk.data, spans, False), object, count))
            else:
                values.append(np.ndarray(count, feature.dtype, run.found, spec.values_at))
        return Block(run.done, values, splits), run.malformed

    def _explain(self, record: Chunk) -> str:
        survey = Survey(exhaustive=False)
        survey.add(record, ignore)
        causes, wider = [], dict(self._features)
        for name in {**self._features, **(survey.uses if self._inferred else {})}:
            use = survey.uses.get(name)
            if misfit := _misfit(self._features.get(name), use):
                cause, form = misfit
                if form is None and use and not self._inferred:
                    form = Ragged(KIND_NAMES[use.kind])
                causes.append(f"the feature {name!r} {cause}")
                if form is None:
                    causes[-1] += ", so no one column can hold it"
                    del wider[name]
                else:
                    wider[name] = form
        cause = "; ".join(causes) or "it has a feature that is malformed or given twice"
        return f"{cause}. To read this record, pass features={wider}"
