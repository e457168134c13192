"""The clients of Serving's services."""

from __future__ import annotations

from typing import Any

from tfnative.serving._services import PACKAGE, methods_of


def _bind(stub: object, service: str, channel: Any) -> None:
    if not hasattr(channel, "unary_unary"):
        raise TypeError(
            f"{service}Stub() takes a channel, such as grpc.insecure_channel(target), not "
            f"{type(channel).__name__}"
        )
    for method, request, response in methods_of(service):
        call = channel.unary_unary(
            f"/{PACKAGE}.{service}/{method}",
            request_serializer=request.write,
            response_deserializer=response.read,
        )
        setattr(stub, method, call)


class PredictionServiceStub:
    """Calls the service that runs a model.

    The channel is `grpc`'s or `grpc.aio`'s, and each method is that library's own callable.
    """

    Classify: Any
    Regress: Any
    Predict: Any
    MultiInference: Any
    GetModelMetadata: Any

    def __init__(self, channel: Any) -> None:
        _bind(self, "PredictionService", channel)


class ModelServiceStub:
    """Calls the service that reports on a server's models, and changes which it serves.

    The channel is `grpc`'s or `grpc.aio`'s, and each method is that library's own callable.
    """

    GetModelStatus: Any
    HandleReloadConfigRequest: Any

    def __init__(self, channel: Any) -> None:
        _bind(self, "ModelService", channel)
