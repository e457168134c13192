"""Every method of both services, from our stub to the official servicer and the other way."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import grpc
import numpy as np
import tensorflow as tf
from google.protobuf.message_factory import GetMessageClass
from tensorflow_serving.apis import (
    model_service_pb2,
    model_service_pb2_grpc,
    prediction_service_pb2,
    prediction_service_pb2_grpc,
)

from tfnative import serving
from tfnative.interop import from_pb2, to_pb2

OPTIONS = (*serving.CHANNEL_OPTIONS, ("grpc.enable_http_proxy", 0))
SERVICES = {
    "PredictionService": (prediction_service_pb2, prediction_service_pb2_grpc),
    "ModelService": (model_service_pb2, model_service_pb2_grpc),
}
SPEC = {"model_spec": {"name": "m", "version": {"value": 3}}}
TENSORS = {"x": tf.make_tensor_proto(np.arange(2**21, dtype=np.float32))}
EXAMPLES = {"input": {"example_list": {"examples": [{"features": {"feature": {"a": {}}}}]}}}
FIELDS = {
    "Classify": (SPEC | EXAMPLES, {"result": {"classifications": [{"classes": [{"score": 1}]}]}}),
    "Regress": (SPEC | EXAMPLES, {"result": {"regressions": [{"value": 2}]}}),
    "Predict": (SPEC | {"inputs": TENSORS}, SPEC | {"outputs": TENSORS}),
    "MultiInference": ({"tasks": [SPEC]} | EXAMPLES, {"results": [SPEC]}),
    "GetModelMetadata": (SPEC, {"metadata": {"signature_def": {"type_url": "a/b"}}}),
    "GetModelStatus": (SPEC, {"model_version_status": [{"version": 3, "state": "AVAILABLE"}]}),
    "HandleReloadConfigRequest": (
        {"config": {"model_config_list": {"config": [{"name": "m"}]}}},
        {"status": {"error_code": "NOT_FOUND"}},
    ),
}


def exchanges(service):
    """By method, the request and the response, as the official classes."""
    for method in SERVICES[service][0].DESCRIPTOR.services_by_name[service].methods:
        classes = map(GetMessageClass, [method.input_type, method.output_type])
        yield method.name, *(cls(**f) for cls, f in zip(classes, FIELDS[method.name], strict=True))


def same(message, expected):
    theirs = message if isinstance(message, type(expected)) else to_pb2(message, type(expected))
    return theirs == expected and theirs.ByteSize() == expected.ByteSize()


def servicer(service, convert, is_async):
    def handler(expected, response):
        def answer(request, context):
            assert same(request, expected)
            return convert(response)

        async def answer_later(request, context):
            return answer(request, context)

        return answer_later if is_async else answer

    return SimpleNamespace(**{name: handler(*pair) for name, *pair in exchanges(service)})


async def check(service, we_serve, is_async):
    sides = [(serving, from_pb2), (SERVICES[service][1], lambda message: message)]
    (server_side, for_server), (client_side, for_client) = sides if we_serve else sides[::-1]
    library = grpc.aio if is_async else grpc
    server = library.server(ThreadPoolExecutor(2), options=serving.CHANNEL_OPTIONS)
    add = getattr(server_side, f"add_{service}Servicer_to_server")
    add(servicer(service, for_server, is_async), server)
    port = server.add_insecure_port("127.0.0.1:0")

    async def done(result):
        return await result if is_async else result

    await done(server.start())
    channel = library.insecure_channel(f"127.0.0.1:{port}", OPTIONS)
    stub, count = getattr(client_side, f"{service}Stub")(channel), 0
    for name, request, response in exchanges(service):
        assert same(await done(getattr(stub, name)(for_client(request), timeout=60)), response)
        count += 1
    await done(channel.close())
    await done(server.stop(None))
    return count


async def main():
    both = False, True
    counts = [await check(name, ours, aio) for name in SERVICES for ours in both for aio in both]
    print(sum(counts), "calls")


asyncio.run(main())
