"""A model behind TensorFlow Serving's API on 127.0.0.1, and a client of it. Needs grpcio."""

from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np

import tfnative as tfn
from tfnative import serving

ROWS = {"dtype": tfn.DT_FLOAT, "tensor_shape": {"dim": [{"size": -1}, {"size": 2048}]}}


class Doubler(serving.PredictionServiceServicer):
    def GetModelMetadata(
        self, request: serving.GetModelMetadataRequest, context: grpc.ServicerContext
    ) -> serving.GetModelMetadataResponse:
        signature = {"inputs": {"x": ROWS}, "outputs": {"y": ROWS}}
        signatures = serving.SignatureDefMap(signature_def={"serving_default": signature})
        response = serving.GetModelMetadataResponse()
        response.mutable_metadata().get_or_create("signature_def").PackFrom(signatures)
        return response

    def Predict(
        self, request: serving.PredictRequest, context: grpc.ServicerContext
    ) -> serving.PredictResponse:
        x = tfn.as_numpy(request.inputs()["x"])  # in the bytes that gRPC received
        response = serving.PredictResponse()
        y = tfn.allocate(response.mutable_outputs().get_or_create("y"), x.shape, x.dtype)
        np.multiply(x, 2, out=y)
        return response


def ask(channel: grpc.Channel) -> None:
    stub = serving.PredictionServiceStub(channel)
    query = serving.GetModelMetadataRequest(
        model_spec={"name": "doubler"}, metadata_field=["signature_def"]
    )
    signatures = serving.SignatureDefMap()
    stub.GetModelMetadata(query, timeout=60).metadata()["signature_def"].UnpackTo(signatures)
    signature = signatures.signature_def()["serving_default"]

    x = np.ones((1024, 2048))  # doubles, which the signature turns into floats
    request = serving.predict_request("doubler", {"x": x}, signature=signature, alias=True)
    y = serving.predict_outputs(stub.Predict(request, timeout=60))["y"]
    sent = request.inputs()["x"].dtype().name
    print(
        f"sent {sent}; got {y.dtype} {y.shape}, aligned: {y.flags.aligned}, right: {(y == 2).all()}"
    )


def main() -> None:
    server = grpc.server(ThreadPoolExecutor(2), options=serving.CHANNEL_OPTIONS)
    serving.add_PredictionServiceServicer_to_server(Doubler(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    options = [*serving.CHANNEL_OPTIONS, ("grpc.enable_http_proxy", 0)]
    with grpc.insecure_channel(f"127.0.0.1:{port}", options) as channel:
        ask(channel)
    server.stop(None).wait()


if __name__ == "__main__":
    main()
