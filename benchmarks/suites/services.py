"""A loaded service: KServe's v2 protocol."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

import tfnative as tfn
from benchmarks.harness import Row, memory
from benchmarks.peers import optional, test_support
from benchmarks.suites.jobs import other_process, random_array

PROTO = Path(__file__).parents[2] / "examples" / "kserve" / "inference.proto"
SERVICE = "inference.GRPCInferenceService"
TUNABLES = "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=4294967296:glibc.malloc.arena_max=1"
BIG, SMALL = 32 << 20, 1 << 10


class Ours:
    """A client and an echoing servicer. Both turn what they receive into an array."""

    def __init__(self) -> None:
        schema = tfn.schemas.load(PROTO)
        self.service = schema.service(SERVICE)
        self.Request = schema.message_class("inference.ModelInferRequest")
        self.Reply = schema.message_class("inference.ModelInferResponse")

    def ModelInfer(self, request: Any, context: Any) -> Any:
        raw = tfn.view(request, "raw_input_contents", 0)
        return self.reply(np.frombuffer(raw, np.float32).reshape(tuple(request.inputs(0).shape())))

    def reply(self, array: Any) -> Any:
        tensor = {"name": "y", "datatype": "FP32", "shape": array.shape}
        return self.Reply(model_name="echo", outputs=[tensor], raw_output_contents=[array])

    def request(self, array: Any) -> Any:
        tensor = {"name": "x", "datatype": "FP32", "shape": array.shape}
        return self.Request(model_name="echo", inputs=[tensor], raw_input_contents=[array])

    def output(self, reply: Any) -> Any:
        raw = tfn.view(reply, "raw_output_contents", 0)
        return np.frombuffer(raw, np.float32).reshape(tuple(reply.outputs(0).shape()))


class Upb:
    """The same with Google's classes, and the code that protoc generates."""

    def __init__(self) -> None:
        self.service = test_support("services").generated(PROTO.read_text(), SERVICE)
        self.Request = self.service.pb2.ModelInferRequest
        self.Reply = self.service.pb2.ModelInferResponse

    def ModelInfer(self, request: Any, context: Any) -> Any:
        raw = request.raw_input_contents[0]
        return self.reply(np.frombuffer(raw, np.float32).reshape(request.inputs[0].shape[:]))

    def reply(self, array: Any) -> Any:
        tensor = {"name": "y", "datatype": "FP32", "shape": array.shape}
        raw = [array.tobytes()]
        return self.Reply(model_name="echo", outputs=[tensor], raw_output_contents=raw)

    def request(self, array: Any) -> Any:
        tensor = {"name": "x", "datatype": "FP32", "shape": array.shape}
        raw = [array.tobytes()]
        return self.Request(model_name="echo", inputs=[tensor], raw_input_contents=raw)

    def output(self, reply: Any) -> Any:
        raw = reply.raw_output_contents[0]
        return np.frombuffer(raw, np.float32).reshape(reply.outputs[0].shape[:])


Side = type[Ours] | type[Upb]


def reply_row() -> Row:
    ours, theirs = Ours(), Upb()
    data = theirs.reply(random_array(BIG)).SerializeToString()
    return Row(
        "A 32 MiB KServe reply, bytes → array",
        lambda: ours.output(tfn.parse(data, ours.Reply)),
        "upb",
        lambda: theirs.output(theirs.Reply.FromString(data)),
        1 / 1000,
        np.array_equal,
    )


def answer(pipe: Connection, work: Callable[[], object]) -> None:
    """Answer "work" with its result, and the name of a figure of memory with its rise since now."""
    Path("/proc/self/clear_refs").write_text("5")  # resets VmHWM
    before = memory("VmRSS")
    while (question := pipe.recv()) is not None:
        pipe.send(work() if question == "work" else memory(question) - before)


def serve(pipe: Connection, *sides: Side) -> None:
    """Serve each side on a port of its own."""
    grpc, servers, targets = optional("grpc"), [], []
    for side in (make() for make in sides):
        servicer = type("Echo", (side.service.Servicer,), {"ModelInfer": side.ModelInfer})
        server = grpc.server(ThreadPoolExecutor(1), options=test_support("services").OPTIONS)
        side.service.add_to_server(servicer(), server)
        targets.append(f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}")
        server.start()
        servers.append(server)
    answer(pipe, lambda: targets)
    for server in servers:
        server.stop(None).wait()


@contextmanager
def client(make: Side, target: str, size: int) -> Iterator[Callable[[], object]]:
    """Gives a function that sends an array, and finds the greatest value in the reply's."""
    grpc, side, array = optional("grpc"), make(), random_array(size)
    with grpc.insecure_channel(target, test_support("services").OPTIONS) as channel:
        grpc.channel_ready_future(channel).result(60)
        infer = side.service.Stub(channel).ModelInfer
        yield lambda: side.output(infer(side.request(array))).max()


def run_client(pipe: Connection, side: Side, target: str) -> None:
    with client(side, target, BIG) as call:
        answer(pipe, call)


def ask(pipe: Connection, question: str = "work") -> Any:
    pipe.send(question)
    return pipe.recv()


class Pair:
    """A server's and a client's process, which no other row has left its freed memory to."""

    def __init__(self, stack: ExitStack, side: Side, tunables: str) -> None:
        with mock.patch.dict(os.environ, GLIBC_TUNABLES=tunables):
            self._server = stack.enter_context(other_process(serve, side))
            self._client = stack.enter_context(other_process(run_client, side, *ask(self._server)))

    def __call__(self) -> Any:
        return ask(self._client)

    def peak(self) -> int:
        return self._rise("VmHWM")

    def mib_kept(self) -> int:
        """What both still hold after some calls."""
        for _ in range(3):
            self()
        return self._rise("VmRSS") >> 20

    def _rise(self, figure: str) -> int:
        return int(ask(self._server, figure) + ask(self._client, figure))


def big_row(work: str, ours: Pair, peer_name: str, peer: Pair, at_most: float | None) -> Row:
    return Row(work, ours, peer_name, peer, at_most, peaks=lambda: (ours.peak(), peer.peak()))


def big_rows() -> Iterator[Row]:
    work = "A KServe call on loopback → `max`, 32 MiB"
    with ExitStack() as stack:
        plain = Pair(stack, Ours, "")
        yield big_row(work, plain, "upb", Pair(stack, Upb, ""), 0.6)
        work, tuned = f"{work}, with `GLIBC_TUNABLES`", Pair(stack, Ours, TUNABLES)
        yield big_row(work, tuned, "upb, with it too", Pair(stack, Upb, TUNABLES), None)
        work += f" (it keeps {tuned.mib_kept()} MiB between calls, against {plain.mib_kept()})"
        yield big_row(work, tuned, "tfnative, without it", plain, None)


def small_rows() -> Iterator[Row]:
    with other_process(serve, Ours, Upb) as pipe:
        our_target, their_target = ask(pipe)
        with client(Ours, our_target, SMALL) as ours, client(Upb, their_target, SMALL) as theirs:
            yield Row(
                "A KServe call on loopback → `max`, 1 KiB", ours, "upb", theirs, 1.05, rounds=45
            )


def rows() -> Iterator[Row]:
    if optional("grpc"):
        yield reply_row()
        yield from big_rows()
        yield from small_rows()
