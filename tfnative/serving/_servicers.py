"""The servers of Serving's services. A subclass overrides methods, as `def` or `async def`."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

from tfnative._core.importing import import_late
from tfnative.serving._services import PACKAGE, methods_of

if TYPE_CHECKING:
    from _tfnative.typed import tensorflow_serving as messages


def _grpc() -> Any:
    try:
        return import_late("grpc")
    except ImportError as error:
        raise ImportError(
            "a server needs the optional grpcio package (pip install grpcio)"
        ) from error


def _unimplemented(method: str, request: object, context: Any) -> NoReturn:
    reason = f"this server does not implement {method}"
    context.set_code(_grpc().StatusCode.UNIMPLEMENTED)
    context.set_details(reason)
    raise NotImplementedError(reason)


class PredictionServiceServicer:
    """The base of a service that runs a model."""

    def Classify(self, request: messages.ClassificationRequest, context: Any) -> Any:
        _unimplemented("Classify", request, context)

    def Regress(self, request: messages.RegressionRequest, context: Any) -> Any:
        _unimplemented("Regress", request, context)

    def Predict(self, request: messages.PredictRequest, context: Any) -> Any:
        _unimplemented("Predict", request, context)

    def MultiInference(self, request: messages.MultiInferenceRequest, context: Any) -> Any:
        _unimplemented("MultiInference", request, context)

    def GetModelMetadata(self, request: messages.GetModelMetadataRequest, context: Any) -> Any:
        _unimplemented("GetModelMetadata", request, context)


class ModelServiceServicer:
    """The base of a service that reports on a server's models, and changes which it serves."""

    def GetModelStatus(self, request: messages.GetModelStatusRequest, context: Any) -> Any:
        _unimplemented("GetModelStatus", request, context)

    def HandleReloadConfigRequest(self, request: messages.ReloadConfigRequest, context: Any) -> Any:
        _unimplemented("HandleReloadConfigRequest", request, context)


def _add(service: str, servicer: object, server: Any) -> None:
    if isinstance(servicer, type):
        raise TypeError(f"expected a servicer, not the class {servicer.__name__}: call it first")
    grpc = _grpc()
    handlers = {
        method: grpc.unary_unary_rpc_method_handler(
            getattr(servicer, method, partial(_unimplemented, method)),
            request_deserializer=request.read,
            response_serializer=response.write,
        )
        for method, request, response in methods_of(service)
    }
    handler = grpc.method_handlers_generic_handler(f"{PACKAGE}.{service}", handlers)
    server.add_generic_rpc_handlers((handler,))


def add_PredictionServiceServicer_to_server(servicer: object, server: Any) -> None:
    """Serve it on a `grpc.server` or a `grpc.aio.server`."""
    _add("PredictionService", servicer, server)


def add_ModelServiceServicer_to_server(servicer: object, server: Any) -> None:
    """Serve it on a `grpc.server` or a `grpc.aio.server`."""
    _add("ModelService", servicer, server)
