"""The clients of Serving's services."""

from __future__ import annotations

from typing import Any

from tfnative._rpc.built_in import MODEL_SERVICE, PREDICTION_SERVICE, built_in_methods
from tfnative._rpc.client import bind


class PredictionServiceStub:
    """Calls the service that runs a model.

    `channel` is a channel of `grpc` or `grpc.aio`. The methods are `Classify`, `Regress`,
    `Predict`, `MultiInference` and `GetModelMetadata`. Each takes its request and that library's
    options, such as `timeout`, and gives the response.
    """

    Classify: Any
    Regress: Any
    Predict: Any
    MultiInference: Any
    GetModelMetadata: Any

    def __init__(self, channel: Any) -> None:
        bind(self, built_in_methods(PREDICTION_SERVICE), channel)


class ModelServiceStub:
    """Calls the service that reports on a server's models, and changes which it serves.

    `channel` is a channel of `grpc` or `grpc.aio`. The methods are `GetModelStatus` and
    `HandleReloadConfigRequest`. Each takes its request and that library's options, such as
    `timeout`, and gives the response.
    """

    GetModelStatus: Any
    HandleReloadConfigRequest: Any

    def __init__(self, channel: Any) -> None:
        bind(self, built_in_methods(MODEL_SERVICE), channel)
