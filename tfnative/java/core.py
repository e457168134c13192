"""The Java classes of the proto package `tensorflow.core`."""

from typing import TYPE_CHECKING

from tfnative.java import _classes

if TYPE_CHECKING:
    from _tfnative.typed.java_tensorflow_core import *  # noqa: F403
else:
    __getattr__, __dir__ = _classes.lazy_attributes(__name__, "tensorflow.core")
