"""A model behind KServe's v2 protocol on 127.0.0.1, and a client of it. Needs grpcio."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc
import numpy as np

import tfnative as tfn
from tfnative.serving import CHANNEL_OPTIONS

schema = tfn.schemas.load(Path(__file__).with_name("inference.proto"))
service = schema.service("inference.GRPCInferenceService")

# For each of the protocol's numeric types: its dtype, and the field that has it when it is not raw.
DATATYPES = {
    "BOOL": (np.dtype("?"), "bool_contents"),
    "INT8": (np.dtype("i1"), "int_contents"),
    "INT16": (np.dtype("<i2"), "int_contents"),
    "INT32": (np.dtype("<i4"), "int_contents"),
    "INT64": (np.dtype("<i8"), "int64_contents"),
    "UINT8": (np.dtype("u1"), "uint_contents"),
    "UINT16": (np.dtype("<u2"), "uint_contents"),
    "UINT32": (np.dtype("<u4"), "uint_contents"),
    "UINT64": (np.dtype("<u8"), "uint64_contents"),
    "FP16": (np.dtype("<f2"), None),
    "FP32": (np.dtype("<f4"), "fp32_contents"),
    "FP64": (np.dtype("<f8"), "fp64_contents"),
}
DATATYPE_OF = {dtype: datatype for datatype, (dtype, _) in DATATYPES.items()}


def message(type_name: str, **fields: Any) -> Any:
    return schema.message_class(f"inference.{type_name}")(**fields)


def described(name: str, array: np.ndarray) -> dict[str, Any]:
    if array.dtype not in DATATYPE_OF:
        raise ValueError(f"{name} has the dtype {array.dtype}, which this example does not send")
    return {"name": name, "datatype": DATATYPE_OF[array.dtype], "shape": array.shape}


def arrays_in(holder: Any, tensors: Any, raw_field: str) -> dict[str, np.ndarray]:
    """The tensors of a request or a reply. Raw ones point into the bytes that gRPC received."""
    raw_count = len(getattr(holder, raw_field)())
    if raw_count not in (0, len(tensors)):
        raise ValueError(f"there are {len(tensors)} tensors, and {raw_count} in {raw_field}")
    arrays = {}
    for index, tensor in enumerate(tensors):
        name, shape = tensor.name(), list(tensor.shape())
        if tensor.datatype() not in DATATYPES or min(shape, default=0) < 0:
            raise ValueError(f"{name!r} is no array of numbers: {tensor.datatype()!r}, {shape}")
        dtype, field = DATATYPES[tensor.datatype()]
        if raw_count:
            values = np.frombuffer(tfn.view(holder, raw_field, index), dtype)
        else:
            values = np.array(list(getattr(tensor.contents(), field)()) if field else [], dtype)
        arrays[name] = values.reshape(shape)
    return arrays


class Doubler(service.Servicer):
    """Serves the model "doubler", whose output y is twice its input x."""

    def ServerLive(self, request: Any, context: grpc.ServicerContext) -> Any:
        return message("ServerLiveResponse", live=True)

    def ServerReady(self, request: Any, context: grpc.ServicerContext) -> Any:
        return message("ServerReadyResponse", ready=True)

    def ServerMetadata(self, request: Any, context: grpc.ServicerContext) -> Any:
        return message("ServerMetadataResponse", name="example", version="1")

    def ModelReady(self, request: Any, context: grpc.ServicerContext) -> Any:
        return message("ModelReadyResponse", ready=request.name() == "doubler")

    def ModelMetadata(self, request: Any, context: grpc.ServicerContext) -> Any:
        if request.name() != "doubler":
            context.abort(grpc.StatusCode.NOT_FOUND, "the only model is doubler")
        x, y = ({"name": name, "datatype": "FP32", "shape": [-1, -1]} for name in "xy")
        return message("ModelMetadataResponse", name="doubler", inputs=[x], outputs=[y])

    def ModelInfer(self, request: Any, context: grpc.ServicerContext) -> Any:
        if request.model_name() != "doubler":
            context.abort(grpc.StatusCode.NOT_FOUND, "the only model is doubler")
        try:
            inputs = arrays_in(request, request.inputs(), "raw_input_contents")
        except (ValueError, OverflowError) as error:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, str(error))
        if list(inputs) != ["x"] or inputs["x"].dtype != np.float32:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, "the only input is x, of FP32")
        y = inputs["x"] * np.float32(2)
        return message(
            "ModelInferResponse",
            model_name="doubler",
            id=request.id(),
            outputs=[described("y", y)],
            raw_output_contents=[np.ascontiguousarray(y)],
        )


def infer(stub: Any, model: str, inputs: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    request = message(
        "ModelInferRequest",
        model_name=model,
        inputs=[described(name, array) for name, array in inputs.items()],
        raw_input_contents=[np.ascontiguousarray(array) for array in inputs.values()],
    )
    reply = stub.ModelInfer(request, timeout=60)
    return arrays_in(reply, reply.outputs(), "raw_output_contents")


def main() -> None:
    server = grpc.server(ThreadPoolExecutor(2), options=CHANNEL_OPTIONS)
    service.add_to_server(Doubler(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    options = [*CHANNEL_OPTIONS, ("grpc.enable_http_proxy", 0)]
    with grpc.insecure_channel(f"127.0.0.1:{port}", options) as channel:
        stub = service.Stub(channel)
        ready = stub.ModelReady(message("ModelReadyRequest", name="doubler"), timeout=60).ready()
        y = infer(stub, "doubler", {"x": np.ones((1024, 2048), np.float32)})["y"]
        print(f"ready: {ready}; got {y.dtype} {y.shape}, right: {(y == 2).all()}")
    server.stop(None).wait()


if __name__ == "__main__":
    main()
