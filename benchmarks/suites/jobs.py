"""Whole jobs, in which the array is really used."""

from __future__ import annotations

import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.shared_memory import SharedMemory
from typing import Any

import numpy as np

import tfnative as tfn
from benchmarks.harness import Row
from benchmarks.peers import optional, upb
from tfnative import serving

Response = tfn.RunCallableResponse
Request, Reply = upb("serving.PredictRequest"), upb("serving.PredictResponse")
RAW, UPB = "/echo/Raw", "/echo/Upb"


def random_array(size: int) -> Any:
    return np.random.default_rng(0).random(size // 4, np.float32)


@contextmanager
def other_process(work: Callable[..., None], *arguments: object) -> Iterator[Connection]:
    """Runs `work(pipe, *arguments)` until the pipe says None."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=work, args=(theirs, *arguments), daemon=True)
    process.start()
    theirs.close()
    yield ours
    ours.send(None)
    process.join()


def our_argmax(data: bytes) -> Any:
    return tfn.as_numpy(tfn.parse(data, Response).fetch(0)).argmax()


def our_argmax_in_place(data: Any) -> Any:
    response = tfn.parse(data, Response, alias=True, writable=True)
    return tfn.as_numpy(response.mutable_fetch(0), writable=True).argmax()


def our_max(data: bytes) -> Any:
    return tfn.as_numpy(tfn.parse(data, Response).fetch(0)).max()


def upb_argmax(data: bytes) -> Any:
    tensor = upb("RunCallableResponse").FromString(data).fetch[0]
    return np.frombuffer(tensor.tensor_content, np.float32).argmax()


def bytes_rows() -> Iterator[Row]:
    array = random_array(64 << 20)
    response = Response(fetch=[array])
    plain, aligned = tfn.serialize(response), tfn.serialize(response, align=64)
    work, ours = "Aligned bytes → array → `argmax`, 64 MiB", partial(our_argmax, aligned)
    ordinary, frozen = "an ordinary array", array.view()
    frozen.flags.writeable = False
    yield Row(work, ours, ordinary, array.argmax, 1.1)
    yield Row(work, ours, "an ordinary array, read-only", frozen.argmax)
    yield Row(work, ours, "upb", partial(upb_argmax, plain))
    work, buffer = "Aligned writable buffer → array → `argmax`, 64 MiB", np.frombuffer(aligned, "B")
    yield Row(work, partial(our_argmax_in_place, buffer.copy()), ordinary, array.argmax, 1.1)
    for label, data in [("Aligned", aligned), ("Unaligned", plain)]:
        work = f"{label} bytes → array → `max`, 64 MiB"
        yield Row(work, partial(our_max, data), ordinary, array.max)

    def is_same(padded: bytes, data: bytes, payloads: int) -> bool:
        within = len(padded) - len(data) <= payloads * (64 + 16)
        return within and tfn.parse(padded, Response) == tfn.parse(data, Response)

    for label, count, size, target in [
        ("64 MiB", 1, 64 << 20, 1.1),
        ("64 tensors of 1 MiB", 64, 1 << 20, 1.1),
        ("1,000 tensors of 1 KiB", 1000, 1 << 10, None),
    ]:
        message = Response(fetch=[array[: size // 4 - 1]] * count)
        yield Row(
            f"`serialize(align=64)`, {label}",
            partial(tfn.serialize, message, align=64),
            "tfnative, with no `align`",
            partial(tfn.serialize, message),
            target,
            partial(is_same, payloads=count),
        )


def in_place(memory: Any, size: int) -> Response:
    return tfn.parse(memory.buf[:size], Response, alias=True, writable=True)


def frame_in(slot: Response) -> Any:
    return tfn.as_numpy(slot.mutable_fetch(0), writable=True)


def consume_frames(pipe: Connection, slot_name: str, size: int, bare_name: str) -> None:
    slot_memory, bare_memory = SharedMemory(slot_name), SharedMemory(bare_name)
    slot, bare = in_place(slot_memory, size), np.frombuffer(bare_memory.buf or b"", np.float32)
    with tfn.testing.assert_no_copy():
        while (is_ours := pipe.recv()) is not None:
            pipe.send((frame_in(slot) if is_ours else bare).argmax())
    del slot, bare


def slot_rows() -> Iterator[Row]:
    frame = random_array(64 << 20)
    layout = Response(fetch=[np.zeros_like(frame)])
    size = tfn.serialized_size(layout, align=64)
    memories: list[Any] = [SharedMemory(create=True, size=n) for n in (size, frame.nbytes)]
    tfn.serialize_into(memories[0].buf, layout, align=64)
    slot, bare = in_place(memories[0], size), np.frombuffer(memories[1].buf, np.float32)

    def send(pipe: Connection, is_ours: bool) -> Any:
        with tfn.testing.assert_no_copy():
            np.copyto(frame_in(slot) if is_ours else bare, frame)
        pipe.send(is_ours)
        return pipe.recv()

    try:
        with other_process(consume_frames, memories[0].name, size, memories[1].name) as pipe:
            yield Row(
                "A 64 MiB frame through a slot to another process's `argmax`",
                partial(send, pipe, True),
                "a bare array in shared memory",
                partial(send, pipe, False),
                1.2,
            )
    finally:
        slot.close()
        bare = frame
        for memory in memories:
            memory.close()
            memory.unlink()


class Echo(serving.PredictionServiceServicer):
    def Predict(self, request: serving.PredictRequest, context: Any) -> Any:
        return serving.PredictResponse(outputs={"y": request.inputs()["x"]})


def upb_echo(request: Any, context: Any) -> Any:
    reply = Reply()
    reply.outputs["y"].CopyFrom(request.inputs["x"])
    return reply


def serve(pipe: Connection) -> None:
    grpc = optional("grpc")
    server = grpc.server(ThreadPoolExecutor(1), options=serving.CHANNEL_OPTIONS)
    serving.add_PredictionServiceServicer_to_server(Echo(), server)
    method = grpc.unary_unary_rpc_method_handler
    others = {
        "Raw": method(lambda data, context: data),
        "Upb": method(upb_echo, Request.FromString, Reply.SerializeToString),
    }
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("echo", others)])
    pipe.send(server.add_insecure_port("127.0.0.1:0"))
    server.start()
    pipe.recv()
    server.stop(None).wait()


def our_call(predict: Any, array: Any) -> Any:
    request = serving.predict_request("echo", {"x": array}, alias=True)
    return serving.predict_outputs(predict(request))["y"].argmax()


def upb_call(predict: Any, array: Any) -> Any:
    request = Request()
    request.model_spec.name = "echo"
    tensor = request.inputs["x"]
    tensor.dtype = 1
    for size in array.shape:
        tensor.tensor_shape.dim.add().size = size
    tensor.tensor_content = array.tobytes()
    tensor = predict(request).outputs["y"]
    shape = [dim.size for dim in tensor.tensor_shape.dim]
    return np.frombuffer(tensor.tensor_content, np.float32).reshape(shape).argmax()


def raw_call(echo: Any, array: Any) -> Any:
    return np.frombuffer(echo(array.tobytes()), np.float32).argmax()


def grpc_rows(grpc: Any) -> Iterator[Row]:
    options = [*serving.CHANNEL_OPTIONS, ("grpc.enable_http_proxy", 0)]
    with (
        other_process(serve) as pipe,
        grpc.insecure_channel(f"127.0.0.1:{pipe.recv()}", options) as channel,
    ):
        grpc.channel_ready_future(channel).result(60)
        ours = partial(our_call, serving.PredictionServiceStub(channel).Predict)
        theirs = partial(
            upb_call, channel.unary_unary(UPB, Request.SerializeToString, Reply.FromString)
        )
        echo = channel.unary_unary(RAW)
        big, small = random_array(32 << 20), random_array(1 << 10)
        ready = big.tobytes()
        work = "gRPC echo → `argmax`, 32 MiB"
        yield Row(
            work,
            partial(ours, big),
            "raw bytes",
            partial(raw_call, echo, big),
            1.15,
            floor_name="bytes made beforehand",
            floor=lambda: np.frombuffer(echo(ready), np.float32).argmax(),
            rounds=15,
        )
        yield Row(work, partial(ours, big), "upb", partial(theirs, big), 0.55, rounds=15)
        yield Row(
            "gRPC echo → `argmax`, 1 KiB",
            partial(ours, small),
            "upb",
            partial(theirs, small),
            1,
            floor_name="raw bytes",
            floor=partial(raw_call, echo, small),
            rounds=45,
        )


def rows() -> Iterator[Row]:
    yield from bytes_rows()
    yield from slot_rows()
    if grpc := optional("grpc"):
        yield from grpc_rows(grpc)
