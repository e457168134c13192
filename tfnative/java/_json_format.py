"""protobuf-java's JsonFormat, with its options and its layout."""

from __future__ import annotations

from contextlib import suppress
from typing import IO, Any, NamedTuple

from tfnative._core import Handle, Owner, abi, handle_of, lib, own
from tfnative._errors import DecodeError
from tfnative._text.printing import printed
from tfnative._text.reading import refusal
from tfnative.java._text_format import text_of

_TO_DISCARD = "tfnative.to_json(message, discard_unknown=True)"


class _Printer(NamedTuple):
    """Prints messages as JSON. It is immutable, so each option gives a new printer."""

    flags: int = abi.TFN_PRIVATE_AS_JAVA

    def preservingProtoFieldNames(self) -> _Printer:
        """Give a printer that uses the .proto file's field names, and not camel case."""
        return _Printer(self.flags | abi.TFN_PROTO_NAMES)

    def omittingInsignificantWhitespace(self) -> _Printer:
        """Give a printer that writes one line, with no spaces."""
        return _Printer(self.flags | abi.TFN_SINGLE_LINE)

    def includingDefaultValueFields(self) -> _Printer:
        """Give a printer that also writes the fields that hold their defaults."""
        return _Printer(self.flags | abi.TFN_PRIVATE_DEFAULTS)

    def printingEnumsAsInts(self) -> _Printer:
        """Give a printer that writes enums as numbers."""
        return _Printer(self.flags | abi.TFN_PRIVATE_ENUM_NUMBERS)

    def sortingMapKeys(self) -> _Printer:
        """Give this printer, which always sorts the keys of maps."""
        return self

    def print(self, message: Owner) -> str:
        """Give a message as JSON. An unknown field raises EncodeError, where Java would drop it."""
        handle = handle_of(message, "JsonFormat")
        return str(printed(handle, "json", self.flags, way_past=_TO_DISCARD), "utf-8")

    def appendTo(self, message: Owner, output: IO[str]) -> None:
        """Write a message as JSON to a text file."""
        output.write(self.print(message))


class _Parser(NamedTuple):
    """Parses JSON into builders. It is immutable, so an option gives a new parser."""

    flags: int = abi.TFN_PRIVATE_LENIENT  # build() checks the required fields

    def ignoringUnknownFields(self) -> _Parser:
        """Give a parser that drops what the schema lacks, and does not raise for it."""
        return _Parser(self.flags | abi.TFN_PRIVATE_SKIP_UNKNOWN)

    def merge(self, text: Any, builder: Owner) -> None:
        """Merge JSON, from a string or a file, into a builder. Bad input raises DecodeError.

        As in Java, a field that the builder has already is an error.
        """
        data, handle = text_of(text), handle_of(builder, "JsonFormat", "a builder")
        try:
            parsed = self._parse(data, handle)
        except DecodeError as error:
            advice = []
            with suppress(DecodeError):
                self.ignoringUnknownFields()._parse(data, handle)
                advice = ["ignoringUnknownFields() drops what the schema lacks"]
            raise refusal(str(error), data, "json", lib.tfn_type_of(handle), advice) from None
        lib.tfn_merge_from(handle, parsed._handle)

    def _parse(self, data: bytes, builder: Handle) -> Owner:
        return own(Owner, lib.tfn_private_json_to_merge, builder, data, len(data), self.flags)


class JsonFormat:
    """Prints and parses JSON. An `Any` needs no TypeRegistry, because every type is known."""

    @staticmethod
    def printer() -> _Printer:
        """Give a printer with the default options."""
        return _Printer()

    @staticmethod
    def parser() -> _Parser:
        """Give a parser with the default options."""
        return _Parser()
