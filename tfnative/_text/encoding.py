"""Text as editors and shells save it, made UTF-8."""

from __future__ import annotations

import codecs
import json
import re
from typing import TYPE_CHECKING

from tfnative._core import ffi, lib
from tfnative._errors import DecodeError

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike

_BARE_CR = re.compile(rb"\r(?!\n)")
# Python would import these on first use, and a fork just then would hang its child.
for _name in "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be":
    codecs.lookup(_name)


def utf8_of(text: str | BytesLike) -> bytes:
    """Lone surrogates and bad bytes stay invalid UTF-8, for the parser to report in place."""
    if isinstance(text, str):
        data = text.encode(errors="surrogatepass")
    else:
        try:
            data = text if isinstance(text, bytes) else memoryview(text).tobytes()
        except TypeError:
            raise TypeError(f"expected str or bytes, not {type(text).__name__}") from None
        if not (encoding := json.detect_encoding(data)).startswith("utf-8"):
            try:
                data = data.decode(encoding, "surrogatepass").encode(errors="surrogatepass")
            except UnicodeDecodeError as error:
                fault = f"{error.encoding.upper()}: {error.reason} at byte {error.start}"
                raise DecodeError(f"the text is not valid {fault}") from None
    data = data.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")  # DOS tools end on Ctrl-Z
    if not _BARE_CR.search(data):
        return data
    # Where a bare CR ends the lines, a comment would otherwise run over the rest of the text.
    lines = bytearray(data)
    lib.tfn_private_end_lines(ffi.from_buffer(lines), len(lines))
    return bytes(lines)
