"""The methods of Serving's two services, and how their messages cross the wire."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from tfnative._core import Owner, glue
from tfnative._core.buffers import FROZEN
from tfnative._messages.classes import message_class
from tfnative._schema.telling_apart import kind_beside

PACKAGE = "tensorflow.serving"
# For a channel and for a server. By default, gRPC refuses to receive more than 4 MiB.
CHANNEL_OPTIONS = (("grpc.max_receive_message_length", -1), ("grpc.max_send_message_length", -1))

_ALIGN = 64
# For each method, how the names of its request and response begin.
_METHODS = {
    "PredictionService": {
        "Classify": "Classification",
        "Regress": "Regression",
        "Predict": "Predict",
        "MultiInference": "MultiInference",
        "GetModelMetadata": "GetModelMetadata",
    },
    "ModelService": {
        "GetModelStatus": "GetModelStatus",
        "HandleReloadConfigRequest": "ReloadConfig",
    },
}


class Codec(NamedTuple):
    check: Callable[[Any], None]
    write: Callable[[Any], bytes]
    read: Callable[[bytes], Any]


def _check(cls: Any, message: Any) -> None:
    # The other side would read any message's bytes as this type.
    if not isinstance(message, Owner) or getattr(message, "_type_id", None) != cls._type_id:
        raise TypeError("expected a {}, not {}".format(*kind_beside(cls, message)))


def _write(cls: Any, message: Any) -> bytes:
    _check(cls, message)
    return glue.serialize_aligned(message, 0, _ALIGN)


def _read(cls: Any, data: bytes) -> Any:
    return glue.parse(cls, cls._type_id, None, bytes(data), FROZEN, 0)


def _codec(name: str) -> Codec:
    cls = message_class(f"{PACKAGE}.{name}")
    return Codec(partial(_check, cls), partial(_write, cls), partial(_read, cls))


def methods_of(service: str) -> Iterator[tuple[str, Codec, Codec]]:
    """Each method's name, and the codecs of its request and response."""
    for method, stem in _METHODS[service].items():
        yield method, _codec(f"{stem}Request"), _codec(f"{stem}Response")
