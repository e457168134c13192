"""The clients of Serving's services."""

from __future__ import annotations

import sys
from typing import Any

from tfnative.serving._aio import CheckedMethod
from tfnative.serving._services import PACKAGE, methods_of


def _bind(stub: object, service: str, channel: Any) -> None:
    if not hasattr(channel, "unary_unary"):
        raise TypeError(
            f"{service}Stub() takes a channel, such as grpc.insecure_channel(target), not "
            f"{type(channel).__name__}"
        )
    for method, request, response in methods_of(service):
        path = f"/{PACKAGE}.{service}/{method}"
        if isinstance(channel, getattr(sys.modules.get("grpc.aio"), "Channel", ())):
            call = CheckedMethod(channel, path, request, response)
        else:
            call = channel.unary_unary(
                path, request_serializer=request.write, response_deserializer=response.read
            )
        setattr(stub, method, call)


class PredictionServiceStub:
    """Calls the service that runs a model.

    The channel is `grpc`'s or `grpc.aio`'s, and each method is called as that library's are.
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

    The channel is `grpc`'s or `grpc.aio`'s, and each method is called as that library's are.
    """

    GetModelStatus: Any
    HandleReloadConfigRequest: Any

    def __init__(self, channel: Any) -> None:
        _bind(self, "ModelService", channel)
