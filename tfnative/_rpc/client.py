"""Giving a stub its methods."""

from __future__ import annotations

import inspect
from collections.abc import Iterable
from functools import partial
from typing import Any

from tfnative._core.importing import import_late
from tfnative._rpc.methods import Method, import_grpc


def bind(stub: object, methods: Iterable[Method], channel: Any) -> None:
    """Set an attribute for each method, which calls it on a channel of `grpc` or `grpc.aio`."""
    if not hasattr(channel, "unary_unary"):
        raise TypeError(
            f"{type(stub).__name__}() takes a channel, such as grpc.insecure_channel(target), not "
            f"{type(channel).__name__}"
        )
    import_grpc()
    is_aio = inspect.iscoroutinefunction(getattr(channel, "close", None))  # also behind a wrapper
    callers = import_late("tfnative._rpc.aio" if is_aio else "tfnative._rpc.blocking").CALLERS
    # gRPC's metrics name only a registered method. Its releases before 1.63 register none.
    can_register = "_registered_method" in inspect.signature(channel.unary_unary).parameters
    options = {"_registered_method": True} if can_register else {}
    for method in methods:
        connect = partial(getattr(channel, method.kind), method.path, **options)
        caller = callers[method.kind](method, connect)
        setattr(stub, method.attribute, caller)
        if not method.name.startswith("__"):
            setattr(stub, method.name, caller)  # a keyword, for getattr
