"""The variables that a SavedModel's graph restores, without which TensorFlow cannot load it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain, repeat
from typing import Any, NamedTuple

from tfnative._errors import TensorError
from tfnative._inspect.column import column
from tfnative._tensors.dtypes import dtype_name
from tfnative._tensors.shapes import sizes_of

VALUE_SUFFIX = "/.ATTRIBUTES/VARIABLE_VALUE"
_VARIABLE_OPS = ("VarHandleOp", "VariableV2", "Variable")


class Need(NamedTuple):
    dtype: int
    shape: tuple[int, ...] | None  # None for any; a size of -1 is any size

    def accepts(self, dtype: int, shape: tuple[int, ...]) -> bool:
        if self.shape is None or dtype != self.dtype:
            return dtype == self.dtype
        pairs = zip(self.shape, shape, strict=False)
        return len(shape) == len(self.shape) and all(wanted in (-1, size) for wanted, size in pairs)

    def __str__(self) -> str:
        return dtype_name(self.dtype) + ("" if self.shape is None else f" {list(self.shape)}")


def _shape(proto: Any) -> tuple[int, ...] | None:
    return None if (sizes := sizes_of(proto)) is None else tuple(sizes)


def _node_name(reference: str) -> str:
    return reference.removeprefix("^").partition(":")[0]


class _Nodes:
    """A graph's or a function's nodes, by name."""

    def __init__(self, holder: Any, field: str) -> None:
        self._at = getattr(holder, field)
        names: Any = column(holder, f"{field}.name")
        self.places = {name: place for place, name in enumerate(names)}

    def get(self, name: str) -> Any:
        return self._at(self.places[name]) if name in self.places else None


def _restore_ops(graph: Any, top: _Nodes, start: str) -> Iterator[tuple[Any, _Nodes]]:
    """Give the RestoreV2 nodes that the saver runs. Others may be left from a warm start."""
    functions = {one.signature().name(): one for one in graph.library().function()}
    waiting, seen = [(top, start)], set()
    while waiting:
        nodes, name = item = waiting.pop()
        if item in seen or (node := nodes.get(name)) is None:
            continue
        seen.add(item)
        if node.op() == "RestoreV2":
            yield node, nodes
        elif "f" in node.attr():
            if (called := functions.pop(node.attr()["f"].func().name(), None)) is not None:
                inner = _Nodes(called, "node_def")
                waiting += [(inner, one) for one in inner.places]
        else:
            waiting += [(nodes, _node_name(one)) for one in node.input()]


def _strings(node: Any) -> list[bytes]:
    if node is None or "value" not in node.attr():
        return []
    return list(node.attr()["value"].tensor().string_val())


class _Objects:
    """TensorFlow 2's objects. A variable's key is its path from the first one."""

    def __init__(self, graph: Any) -> None:
        self._graph, self._children = graph, dict[int, dict[str, int]]()

    def shape_of(self, key: str) -> tuple[int, ...] | None:
        place = 0
        with suppress(LookupError):
            for step in key.removesuffix(VALUE_SUFFIX).split("/"):
                if place not in self._children:
                    self._children[place] = {
                        child.local_name().replace(".", "..").replace("/", ".S"): child.node_id()
                        for child in self._graph.nodes(place).children()
                    }
                place = self._children[place][step]
            if (node := self._graph.nodes(place)).has_variable():
                return _shape(node.variable().shape())
        return None


def _declared_shape(key: str, top: _Nodes, objects: _Objects) -> tuple[int, ...] | None:
    if key.endswith(VALUE_SUFFIX):
        return objects.shape_of(key)
    node = top.get(key)
    is_variable = node is not None and node.op() in _VARIABLE_OPS and "shape" in node.attr()
    # TensorFlow 1 writes an unknown shape as a scalar's.
    return (_shape(node.attr()["shape"].shape()) or None) if is_variable else None


def needs_of(model: Any) -> dict[str, Need]:
    """Give the dtype and shape of each variable that a SavedModel's graph restores, by key."""
    needs = {}
    for meta in model.meta_graphs():
        top, objects = _Nodes(meta.graph_def(), "node"), _Objects(meta.object_graph_def())
        start = _node_name(meta.saver_def().restore_op_name())
        for restore, nodes in _restore_ops(meta.graph_def(), top, start):
            if restore.input_size() < 3 or "dtypes" not in restore.attr():
                continue
            keys, slices = (_strings(nodes.get(_node_name(restore.input(n)))) for n in (1, 2))
            dtypes = restore.attr()["dtypes"].list().type()
            for coded, dtype, part in zip(keys, dtypes, chain(slices, repeat(b"")), strict=False):
                key = coded.decode(errors="surrogateescape")
                # A slice is written as its variable's sizes, and then its own extents.
                whole = tuple(int(size) for size in part.split()[:-1] if size.isdigit())
                needs[key] = Need(dtype, whole or _declared_shape(key, top, objects))
    return needs


def require_met(needs: Mapping[str, Need], held: Mapping[str, Need], whose: str) -> None:
    """Raise unless each need is met by `held`, the dtypes and shapes of the variables there are."""
    for key, need in needs.items():
        found = held.get(key)
        if found is None or not need.accepts(found.dtype, found.shape or ()):
            raise TensorError(
                f"the graph restores {key!r:.200} as {need}, but {whose} "
                + ("lack it" if found is None else f"have it as {found}")
                + ", so TensorFlow could not load the model"
            )
