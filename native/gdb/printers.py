"""gdb's printers for tfnative's messages, pointers and handles. It runs in gdb's own Python."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator

import gdb
import gdb.printing

_TEXT_OF = "((const char* (*)(long, long, int, long)) tfn_private_debug_text)"


@contextlib.contextmanager
def _set_for_now(name: str, value: str) -> Iterator[None]:
    before = gdb.parameter(name)
    gdb.execute(f"set {name} {value}", to_string=True)
    try:
        yield
    finally:
        word = ("on" if before else "off") if isinstance(before, bool) else before
        gdb.execute(f"set {name} {word}", to_string=True)


def _text_of(handle: int, facade: int = 0) -> str:
    if handle == facade == 0:
        return "<null>"
    one_line = int(not gdb.parameter("print pretty"))
    longest = gdb.parameter("print elements") or 0
    try:
        # No other thread runs meanwhile, so looking at a message does not move the program on.
        with _set_for_now("scheduler-locking", "on"), _set_for_now("unwindonsignal", "on"):
            found = gdb.parse_and_eval(f"{_TEXT_OF}({handle}, {facade}, {one_line}, {longest})")
            text: str = found.string("ascii", "backslashreplace")
    except gdb.error:  # as in a core file
        what = "a message" if facade else f"handle {handle}"
        return f"<{what}, whose text needs a process that can run>"
    return text


def _has_base(cls: gdb.Type, name: str) -> bool:
    cls = cls.strip_typedefs()
    return re.sub(r"::v\d+::", "::", cls.tag or "") == name or any(
        field.is_base_class and field.type is not None and _has_base(field.type, name)
        for field in cls.fields()
    )


def _names_a_handle(cls: gdb.Type) -> bool:
    while cls.code == gdb.TYPE_CODE_TYPEDEF and cls.name != "tfn_handle":
        cls = cls.target()
    return bool(cls.unqualified().name == "tfn_handle")


def _first_word(value: gdb.Value) -> int:
    """The one member of a Handle or a Valued, whatever a subclass has named its own."""
    while value.type.strip_typedefs().code == gdb.TYPE_CODE_STRUCT:
        fields = value.type.strip_typedefs().fields()
        value = value[next(field for field in fields if _has_data(field))]
    return int(value)


def _has_data(field: gdb.Field) -> bool:
    """It is neither static nor an empty base."""
    return hasattr(field, "bitpos") and field.type is not None and field.type.sizeof > 1


class _Printer:
    def __init__(self, value: gdb.Value) -> None:
        self._value = value

    def to_string(self) -> str:
        try:
            return self._text()
        except gdb.MemoryError:
            return "<unreadable>"
        except gdb.error:
            return "<optimized out>"

    def _text(self) -> str:
        return _text_of(_first_word(self._value))


class _NumberPrinter(_Printer):
    def _text(self) -> str:
        handle = int(self._value)
        return f"{handle} {_text_of(handle)}" if handle > 0 else str(handle)


class _ValuePrinter(_Printer):
    def _text(self) -> str:
        facade = _first_word(self._value)
        return _text_of(0, facade) if facade else "{}"


class _Printers(gdb.printing.PrettyPrinter):
    def __call__(self, value: gdb.Value) -> _Printer | None:
        if value.type.code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
            value = value.referenced_value()
        if _names_a_handle(value.type):
            return _NumberPrinter(value)
        cls = value.type.strip_typedefs()
        # A class with more members, such as a view, is shown as usual, with a handle among them.
        if cls.code != gdb.TYPE_CODE_STRUCT or cls.sizeof != 8:
            return None
        if _has_base(cls, "tfnative::internal::Valued"):
            return _ValuePrinter(value)
        return _Printer(value) if _has_base(cls, "tfnative::Handle") else None


gdb.printing.register_pretty_printer(None, _Printers("tfnative"), replace=True)
