"""Run a graph on a TensorFlow server over gRPC, from a process that never imports TensorFlow.

Usage: python examples/run_callable.py 127.0.0.1:PORT    (needs grpcio)
"""

import sys
from functools import partial
from typing import TypeVar

import grpc
import numpy as np

import tfnative as tfn

Reply = TypeVar("Reply", bound=tfn.MessageLite)


def call(channel: grpc.Channel, request: tfn.MessageLite, reply: type[Reply]) -> Reply:
    method = type(request).__name__.removesuffix("Request")
    stub = channel.unary_unary(
        f"/tensorflow.MasterService/{method}",
        request_serializer=partial(tfn.serialize, align=64),
        response_deserializer=reply.FromString,
    )
    answer: Reply = stub(request, timeout=60, wait_for_ready=True)
    return answer


def main(target: str) -> None:
    floats = {"type": tfn.DT_FLOAT}
    graph = tfn.GraphDef(
        node=[
            {"name": "x", "op": "Placeholder", "attr": {"dtype": floats}},
            {"name": "y", "op": "MatMul", "input": ["x", "x"], "attr": {"T": floats}},
        ]
    )
    x = np.arange(64 * 64, dtype=np.float32).reshape(64, 64) % 7
    options = [*tfn.serving.CHANNEL_OPTIONS, ("grpc.enable_http_proxy", 0)]
    with grpc.insecure_channel(target, options) as channel:
        created = call(
            channel, tfn.CreateSessionRequest(graph_def=graph), tfn.CreateSessionResponse
        )
        session = created.session_handle()
        make = tfn.MakeCallableRequest(
            session_handle=session, options={"feed": ["x:0"], "fetch": ["y:0"]}
        )
        handle = call(channel, make, tfn.MakeCallableResponse).handle()
        run = tfn.RunCallableRequest(session_handle=session, handle=handle, feed=[x])
        y = tfn.as_numpy(call(channel, run, tfn.RunCallableResponse).fetch(0), copy=False)
        call(channel, tfn.CloseSessionRequest(session_handle=session), tfn.CloseSessionResponse)
    print(f"the server's x @ x equals NumPy's: {np.array_equal(y, x @ x)}")
    print(f"TensorFlow imported: {'tensorflow' in sys.modules}")


if __name__ == "__main__":
    main(sys.argv[1])
