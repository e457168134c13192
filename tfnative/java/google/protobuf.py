"""The Java classes of the proto package `google.protobuf`."""

from typing import TYPE_CHECKING

from tfnative.java import _classes

if TYPE_CHECKING:
    from _tfnative.typed.java_google_protobuf import *  # noqa: F403
else:
    __getattr__, __dir__ = _classes.lazy_attributes(__name__, "google.protobuf")
