"""The messages and enums of the proto package `tensorflow.profiler`."""

from typing import TYPE_CHECKING

from tfnative._messages import packages as _packages

if TYPE_CHECKING:
    from _tfnative.typed.tensorflow_profiler import *  # noqa: F403
else:
    __getattr__, __dir__ = _packages.lazy_attributes(__name__, "tensorflow.profiler")
