"""The Java classes of the proto package `tensorflow.data.model`."""

from typing import TYPE_CHECKING

from tfnative.java import _classes

if TYPE_CHECKING:
    from _tfnative.typed.java_tensorflow_data_model import *  # noqa: F403
else:
    __getattr__, __dir__ = _classes.lazy_attributes(__name__, "tensorflow.data.model")
