"""protobuf-java's TextFormat."""

from __future__ import annotations

from typing import IO, Any, TypeVar

from tfnative._core import Buffer, Owner, handle_of, lib, own
from tfnative._errors import DecodeError
from tfnative._text.encoding import utf8_of
from tfnative._text.reading import refusal
from tfnative.java._message import Message
from tfnative.java._unknown_fields import UnknownFieldSet

M = TypeVar("M", bound=Message[Any])


def text_of(source: Any) -> bytes:
    """Give the UTF-8 of a string, or of a file that stands in for Java's Reader."""
    return utf8_of(source.read() if hasattr(source, "read") else source)


class _Printer:
    """Prints messages in text format."""

    def printToString(self, message: Owner | UnknownFieldSet) -> str:
        """Give a message, a builder or unknown fields in text format."""
        if isinstance(message, UnknownFieldSet):
            return str(message)
        handle = handle_of(message, "TextFormat")
        return str(own(Buffer, lib.tfn_private_java_text, handle), "utf-8")

    def shortDebugString(self, message: Owner | UnknownFieldSet) -> str:
        """Give a message, a builder or unknown fields in text format, on one line."""
        return " ".join(line.lstrip() for line in self.printToString(message).splitlines())

    def print(self, message: Owner | UnknownFieldSet, output: IO[str]) -> None:
        """Write a message, a builder or unknown fields to a text file, in text format."""
        output.write(self.printToString(message))


class _Parser:
    """Parses text format into builders."""

    def merge(self, text: Any, builder: Owner) -> None:
        """Merge text format, from a string or a file, into a builder.

        A field in the text replaces the builder's, also where its value is the default. Bad input
        raises `TextFormat.ParseException`.
        """
        data, handle = text_of(text), handle_of(builder, "TextFormat.merge()", "a builder")
        try:
            merged = own(Owner, lib.tfn_private_merged_text, handle, data, len(data))
        except DecodeError as error:
            raise refusal(str(error), data, "text", lib.tfn_type_of(handle)) from None
        lib.tfn_copy_from(handle, merged._handle)


class TextFormat:
    """Prints and parses text format, with protobuf-java's layout."""

    ParseException = DecodeError

    printToString = _Printer().printToString
    shortDebugString = _Printer().shortDebugString
    print = _Printer().print
    merge = _Parser().merge

    @staticmethod
    def printer() -> _Printer:
        """Give a printer."""
        return _Printer()

    @staticmethod
    def getParser() -> _Parser:
        """Give a parser."""
        return _Parser()

    @staticmethod
    def parse(text: Any, cls: type[M]) -> M:
        """Parse a message of class `cls` from a string or a file, or raise `ParseException`."""
        builder: Any = cls.newBuilder()
        _Parser().merge(text, builder)
        message: M = builder.build()
        return message
