"""The Java classes of the proto package `tensorflow.profiler`."""

from typing import TYPE_CHECKING

from tfnative.java import _classes

if TYPE_CHECKING:
    from _tfnative.typed.java_tensorflow_profiler import *  # noqa: F403
else:
    __getattr__, __dir__ = _classes.lazy_attributes(__name__, "tensorflow.profiler")
