"""TensorFlow Serving's messages and gRPC services, and its Predict call as dicts of arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tfnative._core.publishing import publish_all as _publish_all
from tfnative._messages import packages as _packages
from tfnative.serving._predict import predict_outputs, predict_request
from tfnative.serving._servicers import (
    ModelServiceServicer,
    PredictionServiceServicer,
    add_ModelServiceServicer_to_server,
    add_PredictionServiceServicer_to_server,
)
from tfnative.serving._stubs import ModelServiceStub, PredictionServiceStub

__all__ = [
    "CHANNEL_OPTIONS",
    "ModelServiceServicer",
    "ModelServiceStub",
    "PredictionServiceServicer",
    "PredictionServiceStub",
    "add_ModelServiceServicer_to_server",
    "add_PredictionServiceServicer_to_server",
    "predict_outputs",
    "predict_request",
]
_publish_all(__name__)

# For a channel and for a server. By default, gRPC refuses to receive more than 4 MiB.
CHANNEL_OPTIONS = (("grpc.max_receive_message_length", -1), ("grpc.max_send_message_length", -1))

if TYPE_CHECKING:
    from _tfnative.typed.tensorflow_serving import *  # noqa: F403
else:
    __getattr__, __dir__ = _packages.lazy_attributes(__name__, "tensorflow.serving")
