"""The services of the built-in .proto files."""

from __future__ import annotations

from tfnative._messages.classes import message_class
from tfnative._rpc.methods import Declaration, Method, methods_of


def _unary(name: str, stem: str = "") -> Declaration:
    prefix = f"tensorflow.serving.{stem or name}"
    return Declaration(name, f"{prefix}Request", f"{prefix}Response")


PREDICTION_SERVICE = "tensorflow.serving.PredictionService"
MODEL_SERVICE = "tensorflow.serving.ModelService"
BUILT_IN_SERVICES = {
    PREDICTION_SERVICE: [
        _unary("Classify", "Classification"),
        _unary("Regress", "Regression"),
        _unary("Predict"),
        _unary("MultiInference"),
        _unary("GetModelMetadata"),
    ],
    MODEL_SERVICE: [_unary("GetModelStatus"), _unary("HandleReloadConfigRequest", "ReloadConfig")],
    "tensorflow.serving.SessionService": [_unary("SessionRun")],
}


def built_in_methods(service: str) -> list[Method]:
    return methods_of(service, BUILT_IN_SERVICES[service], message_class)
