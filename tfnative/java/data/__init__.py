"""The Java classes of the proto package `tensorflow.data`."""

from typing import TYPE_CHECKING

from tfnative.java import _classes
from tfnative.java.data import model as model

if TYPE_CHECKING:
    from _tfnative.typed.java_tensorflow_data import *  # noqa: F403
else:
    __getattr__, __dir__ = _classes.lazy_attributes(__name__, "tensorflow.data")
