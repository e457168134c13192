"""Signatures as a reader would write them."""

import inspect
import sys
import typing
from types import SimpleNamespace
from typing import Any

_WIDTH = 84


class _Text(str):
    """Makes `inspect` print an annotation without its quotes."""

    def __repr__(self) -> str:
        return str(self)


def _unquoted(annotation: Any) -> Any:
    text = getattr(annotation, "__forward_arg__", annotation)
    return _Text(text) if isinstance(text, str) else annotation


def _overloads(function: Any) -> list[Any]:
    function = getattr(function, "__func__", function)
    if sys.version_info >= (3, 11) and inspect.isfunction(function):
        # typing files overloads under the names that the function had before it was published.
        module, name = function.__globals__["__name__"], function.__code__.co_qualname
        original: Any = SimpleNamespace(__module__=module, __qualname__=name)
        return [getattr(one, "__func__", one) for one in typing.get_overloads(original)]
    return []


def _formatted(name: str, function: Any) -> str:
    signature = inspect.signature(function)
    parameters = [
        one.replace(
            annotation=_unquoted(one.annotation),
            default=_Text("...") if type(one.default) in (object, type(...)) else one.default,
        )
        for index, one in enumerate(signature.parameters.values())
        if index > 0 or one.name not in ("self", "cls")
    ]
    result = signature.empty if inspect.isclass(function) else signature.return_annotation
    line = f"{name}{inspect.Signature(parameters, return_annotation=_unquoted(result))}"
    if len(line) <= _WIDTH or not parameters:
        return line
    for one in reversed(parameters):
        before, _, after = line.rpartition(f", {one}")
        line = f"{before},\n    {one}{after}" if before else line
    start, arrow, end = line.replace("(", "(\n    ", 1).rpartition(") -> ")
    return f"{start},\n{arrow}{end}" if arrow else f"{end[:-1]},\n)"


def code_block(name: str, function: Any) -> str:
    """Give a function's signature, or each of its overloads, as Markdown."""
    lines = [_formatted(name, one) for one in _overloads(function) or [function]]
    return "\n".join(["```python", *lines, "```"])
