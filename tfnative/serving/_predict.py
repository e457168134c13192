"""Dicts of arrays to and from TensorFlow Serving's Predict call."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from tfnative._core import Owner
from tfnative._core.kinds import kind_of
from tfnative._errors import TensorError
from tfnative._messages.classes import message_class
from tfnative._tensors.arrays import as_array, as_numpy, can_alias, set_numpy
from tfnative._tensors.casts import with_all_digits
from tfnative._tensors.dtypes import data_type_of
from tfnative.serving._signatures import Signature

if TYPE_CHECKING:
    from _tfnative.typed.tensorflow_serving import PredictRequest, PredictResponse
    from numpy.typing import ArrayLike, NDArray


def _set_input(
    tensor: Owner, name: str, array: ArrayLike, alias: bool, expected: Signature | None
) -> None:
    values = as_array(array)
    dtype = expected.dtype_for(name, values.shape) if expected else None
    if dtype is not None:
        values = with_all_digits(values, array)
    fits = can_alias(values, data_type_of(dtype or values.dtype))
    set_numpy(
        tensor, values, alias=alias and fits and not isinstance(array, list | tuple), dtype=dtype
    )


def predict_request(
    model: str,
    inputs: Mapping[str, ArrayLike],
    *,
    signature_name: str = "",
    version: int | str | None = None,
    outputs: Iterable[str] = (),
    alias: bool = False,
    signature: Owner | None = None,
) -> PredictRequest:
    """Make a PredictRequest.

    `version` is a number or a label, `outputs` limits what the server sends back. With
    `alias=True`, each input that can be is aliased as by `set_numpy`, and the others are copied.
    With the model's SignatureDef as `signature`, inputs are cast to its dtypes, and a missing or
    unknown name or a wrong shape raises TensorError.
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
    expected = None if signature is None else Signature(signature)
    if expected is not None:
        expected.require_names(inputs, request.output_filter())
    tensors = request.mutable_inputs()
    for name, array in inputs.items():
        try:
            if alias or expected is not None:
                _set_input(tensors.get_or_create(name), name, array, alias, expected)
            else:
                set_numpy(tensors.get_or_create(name), array)
        except TensorError as error:
            raise TensorError(f"input {name!r}: {error}") from error
    return request


def predict_outputs(response: PredictResponse) -> dict[str, NDArray[Any]]:
    """A PredictResponse's outputs by name, each as `as_numpy` gives it."""
    if not isinstance(response, message_class("tensorflow.serving.PredictResponse")):
        raise TypeError(f"expected a PredictResponse, not {kind_of(response)}")
    arrays = {}
    for name, tensor in response.outputs().items():
        try:
            arrays[name] = as_numpy(tensor)
        except TensorError as error:
            raise TensorError(f"output {name!r}: {error}") from error
    return arrays
