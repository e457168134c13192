"""Telling a binary message's type from how well its fields fit each schema."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple

from tfnative._core import ffi, glue, lib, own
from tfnative._errors import DecodeError
from tfnative._files import candidates
from tfnative._files.candidates import EVERY_TYPE, IN_RECORDS, RECOGNIZED
from tfnative._files.contents import Contents
from tfnative._pointer.arena import Arena
from tfnative._schema.info import REPEATED
from tfnative._schema.registry import message_classes
from tfnative._wire import parse, varint

_MOST_FIELDS = 64
RECORDS_JUDGED = 20
_OPAQUE_VALUES = {20: 14, 21: 15}  # the fields of DT_RESOURCE and DT_VARIANT


class Fit(NamedTuple):
    """How well some bytes fit a type, in the counts of fields that tfn_private_census defines."""

    type_id: int
    known: int
    unknown: int
    mismatched: int
    odd: int
    repeats: int
    malformed: bool

    @property
    def exact(self) -> bool:
        return self.known > 0 and not (self.unknown or self.mismatched or self.malformed)

    @property
    def plausible(self) -> bool:
        """Whether the bytes may be of this type, from a newer writer.

        Such a writer adds a few fields, but does not change the wire types of old ones.
        """
        return self.known >= max(3 * self.unknown, 1) and not self.mismatched

    @property
    def flaws(self) -> int:
        return self.unknown + self.mismatched + self.odd


def parse_in_place(data: Contents, cls: Any, arena: Arena | None = None) -> Any:
    """Parse bytes or a mapping. A mapping then lasts as long as any tensor that points into it."""
    if isinstance(data, bytes):
        return parse(data, cls, arena=arena)
    mapping: Any = data.obj
    views = ffi.new("int64_t[]", [mapping._handle])
    return own(cls, lib.tfn_private_parse_views, cls._type_id, views, 1, cls._handle_flags)


def fit_of(data: Contents, type_id: int) -> Fit:
    found = ffi.new("tfn_private_census*")
    with ffi.from_buffer(data) as raw:
        lib.tfn_private_take_census(type_id, raw, len(data), found)
    counts = found.known, found.unknown, found.mismatched, found.odd, found.repeats
    return Fit(type_id, *counts, bool(found.malformed))


def exact_types(data: Contents, types: Iterable[int]) -> list[int]:
    """Of the types that explain every field in the bytes, give those that find the most fields."""
    fits = [fit for type_id in types if (fit := fit_of(data, type_id)).exact and not fit.odd]
    most = max((fit.known for fit in fits), default=0)
    return [fit.type_id for fit in fits if fit.known == most]


def _outer_fields(data: Contents) -> dict[int, bytes]:
    """Give the start of the first few fields by tag, while they are varints or delimited."""
    fields, at = {}, 0
    for _ in range(_MOST_FIELDS):
        number = varint.decode(bytes(data[at + 1 : at + 1 + varint.LONGEST]))
        if number is None or data[at] & 0x85:
            break
        tag, start = data[at], at + 1 + number[1]
        at = start + (number[0] if tag & 2 else 0)
        fields[tag] = bytes(data[start : min(at, start + 16)])
    return fields


def _refuse_onnx(data: Contents) -> None:
    """Raise for an ONNX model.

    That has a version in field 1, a producer in 2, a graph in 7 and opsets in 8.
    """
    fields = _outer_fields(data)
    names_producer = fields.get(0x12, b"")[:1].isalpha()
    if 0x08 in fields and 0x3A in fields and (0x42 in fields or names_producer):
        raise DecodeError(
            "not a TensorFlow message: it is an ONNX model; read it with onnx.load, "
            "or with onnx.proto as the schema"
        )


def _is_model_config(data: Contents, type_id: int) -> bool:
    """Whether the bytes are a ModelServerConfig in which each model has a name and a path."""
    if candidates.type_name(type_id) != "serving.ModelServerConfig":
        return False
    config: Any = parse_in_place(data, message_classes[type_id])
    models = config.model_config_list().config()
    return bool(models) and all(model.name() and model.base_path() for model in models)


def _is_trace(data: Contents, type_id: int) -> bool:
    """Whether the bytes are a profiler's trace, which names a plane like a device: "/host:CPU"."""
    if candidates.type_name(type_id) != "profiler.XSpace":
        return False
    trace: Any = parse_in_place(data, message_classes[type_id])
    return any(plane.name().startswith("/") for plane in trace.planes())


def _recognize(data: Contents) -> int:
    """The type to parse as. For damaged bytes it is the likeliest, whose parse names the fault."""
    if not data:
        raise candidates.empty()
    fits = [fit for type_id in RECOGNIZED if (fit := fit_of(data, type_id)).plausible]
    likeliest = max(fits, key=lambda fit: fit.known - fit.flaws, default=None)
    whole = [fit for fit in fits if not fit.malformed]
    fewest = min((fit.flaws for fit in whole), default=0)
    best = [fit.type_id for fit in whole if fit.flaws == fewest]
    if likeliest is None or fewest or not whole:
        others = exact_types(data, EVERY_TYPE)
        if likeliest is not None and others and fit_of(data, others[0]).known < likeliest.known:
            others = []  # they only take for bytes what the likeliest type can read
        for other in others:
            if _is_model_config(data, other) or _is_trace(data, other):
                return other
        if others or likeliest is None or likeliest.known < 3:
            has_length = data[3:8] == bytes(5) and data[:3] != bytes(3)
            hint = "it may be a record file whose first header is damaged" if has_length else ""
            raise candidates.unrecognized(others, hint)
        if likeliest.malformed:
            return likeliest.type_id
    if len(best) > 1:
        raise candidates.ambiguous(best)
    return best[0]


def _is_sensible(tensor: Any) -> bool:
    """Whether a tensor has a dtype, and no values of another. Almost any bytes parse as one."""
    dtype = tensor.dtype()
    values = _OPAQUE_VALUES.get(dtype) or lib.tfn_private_values_field(dtype)
    return values != 0 and not any(
        glue.size(tensor, field.number)
        for field in tensor._info.fields.values()
        if field.cardinality == REPEATED and field.number != values
    )


def parse_any_type(data: Contents, arena: Arena | None) -> Any:
    _refuse_onnx(data)
    message: Any = parse_in_place(data, message_classes[type_id := _recognize(data)], arena)
    name, tensors = candidates.type_name(type_id), []
    if name == "TensorProto":
        tensors = [message]
    elif name == "RunCallableResponse" and not message.has_metadata():
        tensors = message.fetch()[:_MOST_FIELDS]
    if tensors and not any(map(_is_sensible, tensors)):
        raise candidates.unrecognized(
            [], f"as a {name} it would hold a tensor with no dtype, or with another dtype's values"
        )
    return message


def require_type(data: Contents, type_id: int) -> None:
    """Raise if the bytes are plainly of another type. Damage is left for the parse to name."""
    fit = fit_of(data, type_id)
    sound = not fit.flaws and not fit.malformed
    if type_id in EVERY_TYPE and (not sound or candidates.type_name(type_id) == "TensorProto"):
        _refuse_onnx(data)
    if sound:
        return
    # Joined messages set their fields again. Only a type that finds much more in the bytes, such
    # as a graph's nodes in what would be one string, then shows that they are something else.
    is_joined = fit.flaws == fit.repeats and not fit.malformed
    explained = 2 * fit.known if is_joined else fit.known - fit.flaws
    rivals = exact_types(data, RECOGNIZED)
    if not rivals or fit_of(data, rivals[0]).known <= explained:
        is_unlike = fit.known == 0 or fit.mismatched * 10 > fit.known
        rivals = exact_types(data, EVERY_TYPE) if is_unlike else []
        if not rivals and not is_unlike and not fit.malformed:
            return
    own = exact_types(data, candidates.own_types(but=type_id))
    if own or rivals or not fit.malformed:
        raise candidates.wrong_type(type_id, own or rivals)


def record_type(records: Iterable[bytes]) -> Any:
    """The class that most of a file's first records have, or None."""
    sample = [record for record in itertools.islice(records, RECORDS_JUDGED) if record]

    def fields_read(type_id: int) -> int:
        fits = [fit_of(record, type_id) for record in sample]
        good = [fit for fit in fits if fit.plausible and not fit.malformed]
        return sum(fit.known - fit.flaws for fit in good) if 2 * len(good) > len(fits) else 0

    best = max(IN_RECORDS, key=fields_read)
    return message_classes[best] if fields_read(best) > 0 else None


def require_record_type(records: Iterable[bytes], type_id: int) -> None:
    """Raise if a file's first records are plainly of another type. One that fits is enough.

    A record that no type could parse says nothing, and is left for the parse to name.
    """
    refusal = None
    for record in itertools.islice(filter(None, records), RECORDS_JUDGED):
        try:
            require_type(record, type_id)
        except DecodeError as error:
            refusal = refusal or error
        else:
            if not fit_of(record, type_id).malformed:
                return
    if refusal:
        raise refusal
