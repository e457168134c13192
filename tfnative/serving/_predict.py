"""Dicts of arrays to and from TensorFlow Serving's Predict call."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from tfnative._errors import TensorError
from tfnative._messages.classes import message_class
from tfnative._tensors.arrays import as_numpy, set_numpy

if TYPE_CHECKING:
    from _tfnative.typed.tensorflow_serving import PredictRequest, PredictResponse
    from numpy.typing import ArrayLike, NDArray


def predict_request(
    model: str,
    inputs: Mapping[str, ArrayLike],
    *,
    signature_name: str = "",
    version: int | str | None = None,
    outputs: Iterable[str] = (),
    alias: bool = False,
) -> PredictRequest:
    """Make a PredictRequest.

    `version` is a number or a label, `outputs` limits what the server sends back, and `alias` is
    as in `set_numpy`.
    """
    if not isinstance(inputs, Mapping):
        raise TypeError(f"inputs must map names to arrays, not be a {type(inputs).__name__}")
    spec: dict[str, Any] = {"name": model, "signature_name": signature_name}
    if isinstance(version, str):
        spec["version_label"] = version
    elif version is not None:
        spec["version"] = {"value": version}
    cls: Any = message_class("tensorflow.serving.PredictRequest")
    request: PredictRequest = cls(model_spec=spec, output_filter=outputs)
    tensors = request.mutable_inputs()
    for name, array in inputs.items():
        try:
            set_numpy(tensors.get_or_create(name), array, alias=alias)
        except TensorError as error:
            raise TensorError(f"input {name!r}: {error}") from error
    return request


def predict_outputs(response: PredictResponse) -> dict[str, NDArray[Any]]:
    """A PredictResponse's outputs by name, each as `as_numpy` gives it."""
    if not isinstance(response, message_class("tensorflow.serving.PredictResponse")):
        raise TypeError(f"expected a PredictResponse, not {type(response).__name__}")
    arrays = {}
    for name, tensor in response.outputs().items():
        try:
            arrays[name] = as_numpy(tensor)
        except TensorError as error:
            raise TensorError(f"output {name!r}: {error}") from error
    return arrays
