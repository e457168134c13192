"""The servers of Serving's services. A subclass overrides methods, as `def` or `async def`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tfnative._rpc.built_in import MODEL_SERVICE, PREDICTION_SERVICE, built_in_methods
from tfnative._rpc.server import add_servicer, unimplemented

if TYPE_CHECKING:
    from _tfnative.typed import tensorflow_serving as messages


class PredictionServiceServicer:
    """The base of a service that runs a model.

    A subclass overrides the methods that it serves, as `def` or `async def`. Each takes the
    `request` and gRPC's `context`. The others answer UNIMPLEMENTED.
    """

    def Classify(self, request: messages.ClassificationRequest, context: Any) -> Any:
        """Override this to answer a ClassificationRequest with a ClassificationResponse."""
        unimplemented("Classify", request, context)

    def Regress(self, request: messages.RegressionRequest, context: Any) -> Any:
        """Override this to answer a RegressionRequest with a RegressionResponse."""
        unimplemented("Regress", request, context)

    def Predict(self, request: messages.PredictRequest, context: Any) -> Any:
        """Override this to answer a PredictRequest with a PredictResponse."""
        unimplemented("Predict", request, context)

    def MultiInference(self, request: messages.MultiInferenceRequest, context: Any) -> Any:
        """Override this to answer a MultiInferenceRequest with a MultiInferenceResponse."""
        unimplemented("MultiInference", request, context)

    def GetModelMetadata(self, request: messages.GetModelMetadataRequest, context: Any) -> Any:
        """Override this to answer a GetModelMetadataRequest with a GetModelMetadataResponse."""
        unimplemented("GetModelMetadata", request, context)


class ModelServiceServicer:
    """The base of a service that reports on a server's models, and changes which it serves.

    A subclass overrides the methods that it serves, as `def` or `async def`. Each takes the
    `request` and gRPC's `context`. The others answer UNIMPLEMENTED.
    """

    def GetModelStatus(self, request: messages.GetModelStatusRequest, context: Any) -> Any:
        """Override this to answer a GetModelStatusRequest with a GetModelStatusResponse."""
        unimplemented("GetModelStatus", request, context)

    def HandleReloadConfigRequest(self, request: messages.ReloadConfigRequest, context: Any) -> Any:
        """Override this to answer a ReloadConfigRequest with a ReloadConfigResponse."""
        unimplemented("HandleReloadConfigRequest", request, context)


def add_PredictionServiceServicer_to_server(servicer: object, server: Any) -> None:
    """Serve `servicer` as the PredictionService of `server`, a `grpc.server` or `grpc.aio.server`.

    The servicer is any object that has some of the service's methods. One with none raises
    TypeError.
    """
    add_servicer(PREDICTION_SERVICE, built_in_methods(PREDICTION_SERVICE), servicer, server)


def add_ModelServiceServicer_to_server(servicer: object, server: Any) -> None:
    """Serve `servicer` as the ModelService of `server`, a `grpc.server` or `grpc.aio.server`.

    The servicer is any object that has some of the service's methods. One with none raises
    TypeError.
    """
    add_servicer(MODEL_SERVICE, built_in_methods(MODEL_SERVICE), servicer, server)
