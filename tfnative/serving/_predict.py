"""Dicts of arrays to and from TensorFlow Serving's Predict call."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from tfnative._core import Owner, abi, glue
from tfnative._errors import TensorError
from tfnative._messages.classes import message_class
from tfnative._schema.telling_apart import kind_beside
from tfnative._tensors.arrays import as_numpy, can_alias, set_numpy
from tfnative._tensors.conversion import as_array
from tfnative._tensors.dtypes import data_types
from tfnative.serving._signatures import Signature

if TYPE_CHECKING:
    from _tfnative.typed.tensorflow_serving import PredictRequest, PredictResponse
    from numpy.typing import ArrayLike, NDArray


_INPUTS, _OUTPUTS = 2, 1


@cache
def _class(name: str) -> Any:
    return message_class(f"tensorflow.{name}")


def _set_input(
    tensor: Owner, name: str, array: ArrayLike, alias: bool, expected: Signature | None
) -> None:
    values = array if type(array) is np.ndarray else as_array(array, will_be_cast=bool(expected))
    dtype = expected.dtype_for(name, values.shape) if expected else None
    if values.dtype != object and can_alias(
        values, data_types[values.dtype] if dtype is None else dtype
    ):
        set_numpy(tensor, values, alias=alias and not isinstance(array, list | tuple), dtype=dtype)
    else:
        set_numpy(tensor, array, dtype=dtype)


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
    """Make a PredictRequest for the model named `model`, from a dict of `inputs` by name.

    An input is anything that `set_numpy` takes, and is copied. With `alias=True`, each input that
    can be is aliased as by `set_numpy`. `signature_name` picks one of the model's signatures, and
    `version` is a number or a label. `outputs` names those that the server is to send back, and by
    default it sends all.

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
    request: PredictRequest = _class("serving.PredictRequest")(
        model_spec=spec, output_filter=outputs
    )
    expected = None if signature is None else Signature(signature)
    if expected is not None:
        expected.require_names(inputs, request.output_filter())
    for name, array in inputs.items():
        tensor = glue.child(request, _INPUTS, Owner, abi.TFN_CREATE, name)
        try:
            if alias or expected is not None:
                _set_input(tensor, name, array, alias, expected)
            else:
                set_numpy(tensor, array)
        except TensorError as error:
            raise TensorError(f"input {name!r}: {error}") from error
    return request


def predict_outputs(response: PredictResponse) -> dict[str, NDArray[Any]]:
    """Give the outputs of the PredictResponse `response` by name, each as `as_numpy` gives it.

    An output in `tensor_content` is a read-only view. One that cannot be decoded raises
    TensorError.
    """
    if not isinstance(response, cls := _class("serving.PredictResponse")):
        raise TypeError("expected a {}, not {}".format(*kind_beside(cls, response)))
    arrays = {}
    for name in glue.get_all(response, _OUTPUTS):
        try:
            tensor = glue.child(response, _OUTPUTS, Owner, abi.TFN_CONST, name)
        except KeyError:
            continue  # another thread has just removed it
        try:
            arrays[name] = as_numpy(tensor)
        except TensorError as error:
            raise TensorError(f"output {name!r}: {error}") from error
    return arrays
