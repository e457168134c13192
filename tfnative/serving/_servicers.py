"""The servers of Serving's services. A subclass overrides methods, as `def` or `async def`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tfnative._rpc.built_in import MODEL_SERVICE, PREDICTION_SERVICE, built_in_methods
from tfnative._rpc.server import add_servicer, unimplemented

if TYPE_CHECKING:
    from _tfnative.typed import tensorflow_serving as messages


class PredictionServiceServicer:
    """The base of a service that runs a model."""

    def Classify(self, request: messages.ClassificationRequest, context: Any) -> Any:
        unimplemented("Classify", request, context)

    def Regress(self, request: messages.RegressionRequest, context: Any) -> Any:
        unimplemented("Regress", request, context)

    def Predict(self, request: messages.PredictRequest, context: Any) -> Any:
        unimplemented("Predict", request, context)

    def MultiInference(self, request: messages.MultiInferenceRequest, context: Any) -> Any:
        unimplemented("MultiInference", request, context)

    def GetModelMetadata(self, request: messages.GetModelMetadataRequest, context: Any) -> Any:
        unimplemented("GetModelMetadata", request, context)


class ModelServiceServicer:
    """The base of a service that reports on a server's models, and changes which it serves."""

    def GetModelStatus(self, request: messages.GetModelStatusRequest, context: Any) -> Any:
        unimplemented("GetModelStatus", request, context)

    def HandleReloadConfigRequest(self, request: messages.ReloadConfigRequest, context: Any) -> Any:
        unimplemented("HandleReloadConfigRequest", request, context)


def add_PredictionServiceServicer_to_server(servicer: object, server: Any) -> None:
    """Serve it on a `grpc.server` or a `grpc.aio.server`."""
    add_servicer(PREDICTION_SERVICE, built_in_methods(PREDICTION_SERVICE), servicer, server)


def add_ModelServiceServicer_to_server(servicer: object, server: Any) -> None:
    """Serve it on a `grpc.server` or a `grpc.aio.server`."""
    add_servicer(MODEL_SERVICE, built_in_methods(MODEL_SERVICE), servicer, server)
