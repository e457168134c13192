"""Servers and channels on loopback, and the code that Google's protoc generates for a service."""

import asyncio
import contextlib
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import grpc

from support.schemas import compiled, google_classes, protoc
from tfnative import serving

OPTIONS = (*serving.CHANNEL_OPTIONS, ("grpc.enable_http_proxy", 0))


def generated(text, service):
    """protoc's `_pb2_grpc` code, under the names that our Service has, and its message classes.

    They are in a pool of their own, because Google's default pool takes each name only once.
    """
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "own.proto").write_text(text)
        protoc(folder, f"--grpc_python_out={folder}", "own.proto")
        lines = Path(folder, "own_pb2_grpc.py").read_text().splitlines()
    classes, (package, _, name) = google_classes(compiled(text)), service.rpartition(".")

    class Module:
        def __getattr__(self, type_name):
            return classes(f"{package}.{type_name}")

    names = {"own__pb2": Module()}
    exec("\n".join(line for line in lines if not line.startswith("import own_pb2")), names)
    return SimpleNamespace(
        Stub=names[f"{name}Stub"],
        Servicer=names[f"{name}Servicer"],
        add_to_server=names[f"add_{name}Servicer_to_server"],
        pb2=Module(),
    )


@contextlib.contextmanager
def blocking_server(add, servicer, interceptors=None):
    """Gives its address. At the end, it waits for gRPC's threads, which may hold messages."""
    older = set(threading.enumerate())
    with ThreadPoolExecutor(4) as workers:
        server = grpc.server(workers, interceptors=interceptors, options=OPTIONS)
        add(servicer, server)
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        try:
            yield f"127.0.0.1:{port}"
        finally:
            assert server.stop(None).wait(60)
    for thread in set(threading.enumerate()) - older:
        thread.join(1)  # grpc.aio's may last


@contextlib.asynccontextmanager
async def aio_server(add, servicer, interceptors=None):
    """Gives its address. At the end, it waits for the threads of `def` methods."""
    workers = ThreadPoolExecutor(4)
    server = grpc.aio.server(workers, interceptors=interceptors, options=OPTIONS)
    add(servicer, server)
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        await server.stop(None)
        await asyncio.wait_for(asyncio.to_thread(workers.shutdown), 60)


@contextlib.contextmanager
def blocking_channel(add, servicer, interceptors=None):
    with (
        blocking_server(add, servicer, interceptors) as target,
        grpc.insecure_channel(target, OPTIONS) as channel,
    ):
        yield channel


def aio_channel(target, interceptors=None):
    return grpc.aio.insecure_channel(target, OPTIONS, None, interceptors)


class Raw:
    """A server's side that knows no schema: each behaviour takes and gives bytes."""

    def __init__(self, service, **behaviors):
        self.service, self.behaviors = service, behaviors

    def add(self, server):
        handlers = {
            name: getattr(grpc, f"{kind}_rpc_method_handler")(behavior)
            for name, (kind, behavior) in self.behaviors.items()
        }
        server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(self.service, handlers)]
        )
