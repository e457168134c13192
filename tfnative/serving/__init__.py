"""TensorFlow Serving's messages, and helpers between its Predict call and dicts of arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tfnative._messages import packages as _packages
from tfnative.serving._predict import predict_outputs, predict_request

__all__ = ["predict_outputs", "predict_request"]

if TYPE_CHECKING:
    from _tfnative.typed.tensorflow_serving import *  # noqa: F403
else:
    __getattr__, __dir__ = _packages.lazy_attributes(__name__, "tensorflow.serving")
