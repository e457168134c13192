"""Signatures as a reader would write them."""

import inspect
import re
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


def _parameter_texts(parameters: list[inspect.Parameter]) -> list[str]:
    """Give each parameter's text, with the markers `/` and `*` as items of their own."""
    texts = {
        one.name: str(
            one.replace(
                annotation=_unquoted(one.annotation),
                default=_Text("...") if type(one.default) in (object, type(...)) else one.default,
            )
        )
        for one in parameters
    }
    bare = inspect.Signature([inspect.Parameter(one.name, one.kind) for one in parameters])
    return [texts.get(word.lstrip("*"), word) for word in re.findall(r"[*/\w]+", str(bare))]


def _formatted(name: str, function: Any, receivers: tuple[str, ...]) -> str:
    signature = inspect.signature(function)
    parameters = list(signature.parameters.values())
    if parameters and parameters[0].name in receivers:
        del parameters[0]
    texts, result = _parameter_texts(parameters), _unquoted(signature.return_annotation)
    has_result = not inspect.isclass(function) and result is not signature.empty
    end = f") -> {inspect.formatannotation(result)}" if has_result else ")"
    if len(line := f"{name}({', '.join(texts)}{end}") <= _WIDTH:
        return line
    return "\n".join([f"{name}(", *(f"    {text}," for text in texts), end])


def code_block(name: str, function: Any) -> str:
    """Give a function's signature, or each of its overloads, as Markdown."""
    receivers = ("self", "cls") if inspect.ismethod(function) else ("self",)
    lines = [_formatted(name, one, receivers) for one in _overloads(function) or [function]]
    return "\n".join(["```python", *lines, "```"])
