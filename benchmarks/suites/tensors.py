"""Tensors in and out of a RunCallableResponse."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

import tfnative as tfn
from benchmarks.harness import Row
from benchmarks.peers import optional, upb

SIZES = {"1 KiB": 1 << 10, "1 MiB": 1 << 20, "64 MiB": 64 << 20}
READ_TARGETS = {"1 KiB": 1.5, "1 MiB": 1 / 10, "64 MiB": 1 / 5000}

Theirs, Tensor = upb("RunCallableResponse"), upb("TensorProto")


def our_array(data: bytes) -> Any:
    return tfn.as_numpy(tfn.parse(data, tfn.RunCallableResponse).fetch(0))


def upb_array(data: bytes) -> Any:
    tensor = Theirs.FromString(data).fetch[0]
    shape = [dim.size for dim in tensor.tensor_shape.dim]
    return np.frombuffer(tensor.tensor_content, np.float32).reshape(shape)


def our_bytes(array: Any, alias: bool = False) -> bytes:
    response = tfn.RunCallableResponse()
    tfn.set_numpy(response.add_fetch(), array, alias=alias)
    return response.SerializeAsString()


def upb_bytes(array: Any) -> Any:
    response = Theirs()
    tensor = response.fetch.add()
    tensor.dtype = 1
    for size in array.shape:
        tensor.tensor_shape.dim.add().size = size
    tensor.tensor_content = array.tobytes()
    return response.SerializeToString()


def our_float_val(array: Any) -> tfn.TensorProto:
    tensor = tfn.TensorProto()
    tensor.mutable_float_val().extend(array)
    return tensor


def names_for(size: int) -> dict[str, Any]:
    array = np.random.default_rng(0).random((size // 64, 16), np.float32)
    data = upb_bytes(array)
    tensor = Theirs.FromString(data).fetch[0].SerializeToString()
    return globals() | {"array": array, "data": data, "tensor": tensor}


def upb_rows() -> Iterator[Row]:
    for label, size in SIZES.items():
        names = names_for(size)
        copy: dict[str, Any] = {"floor_name": "one copy", "floor": "array.copy()", "names": names}
        read, write = f"Response bytes → array, {label}", f"Array → response bytes, {label}"
        target = READ_TARGETS[label]
        yield Row(read, "our_array(data)", "upb", "upb_array(data)", target, np.array_equal, **copy)
        write_target = 0.8 if label == "1 KiB" else None
        yield Row(write, "our_bytes(array)", "upb", "upb_bytes(array)", write_target, **copy)
    yield Row(
        f"{write}, `alias=True`",
        "our_bytes(array, alias=True)",
        "`tobytes()`",
        "array.tobytes()",
        1.3,
        lambda ours, raw: ours.endswith(raw) and our_array(ours).tobytes() == raw,
        **copy,
    )
    names = globals() | {"array": np.random.default_rng(0).random(10**6, np.float32)}
    yield Row(
        "`float_val` from an array of a million",
        "our_float_val(array)",
        "`array.copy()`",
        "array.copy()",
        2,
        lambda ours, array: np.array_equal(ours.float_val(), array),
        names=names,
    )


def our_string_bytes(array: Any, arena: tfn.Arena | None) -> bytes:
    tensor = tfn.TensorProto.default_instance().New(arena)
    tfn.set_numpy(tensor, array)
    return tensor.SerializeAsString()


def upb_string_bytes(array: Any) -> Any:
    tensor = Tensor(dtype=tfn.DT_STRING, tensor_shape={"dim": [{"size": array.size}]})
    tensor.string_val.extend(array.tolist())
    return tensor.SerializeToString()


def upb_strings(data: bytes) -> Any:
    tensor = Tensor.FromString(data)
    shape = [dim.size for dim in tensor.tensor_shape.dim]
    return np.fromiter(tensor.string_val[:], object, len(tensor.string_val)).reshape(shape)


def string_rows() -> Iterator[Row]:
    array = np.array([b"token%d" % number for number in range(100_000)], object)
    names = globals() | {"array": array, "data": upb_string_bytes(array)}
    for place, arena in ("", "None"), (", on an arena", "tfn.Arena()"):
        work, ours = "100,000 short strings", f"our_string_bytes(array, {arena})"
        yield Row(
            f"{work} → bytes{place}", ours, "upb", "upb_string_bytes(array)", 1.5, names=names
        )
        ours = f"tfn.as_numpy(tfn.parse(data, tfn.TensorProto, arena={arena}))"
        yield Row(
            f"Bytes → {work}{place}",
            ours,
            "upb",
            "upb_strings(data)",
            1.25,
            np.array_equal,
            names=names,
        )


def tensorflow_rows(tf: Any) -> Iterator[Row]:
    """TensorFlow has no Python class for the response, so its helpers get the bare tensor."""
    for label in ("1 KiB", "64 MiB"):
        names = names_for(SIZES[label]) | {"tf": tf, "Proto": type(tf.make_tensor_proto(0))}
        work = f"Tensor bytes → array, {label}"
        ours = "tfn.as_numpy(tfn.parse(tensor, tfn.TensorProto))"
        for peer_name, peer in {
            "`tf.make_ndarray`": "tf.make_ndarray(Proto.FromString(tensor))",
            "`tf.io.parse_tensor`": "tf.io.parse_tensor(tensor, tf.float32).numpy()",
        }.items():
            yield Row(work, ours, peer_name, peer, agree=np.array_equal, names=names)
        yield Row(
            f"Array → response bytes, {label}",
            "our_bytes(array)",
            "`tf.make_tensor_proto`",
            "tf.make_tensor_proto(array).SerializeToString()",
            agree=lambda ours, theirs: ours.endswith(theirs),
            names=names,
        )


def rows() -> Iterator[Row]:
    yield from upb_rows()
    yield from string_rows()
    if tf := optional("tensorflow"):
        yield from tensorflow_rows(tf)
