"""Text as editors and shells save it, made UTF-8."""

from __future__ import annotations

import codecs
import re
from typing import TYPE_CHECKING

from tfnative._errors import DecodeError

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike

# A BOM or, without one, the zeros of ASCII characters. UTF-32's BOM starts as UTF-16's does.
_WIDE_ENCODINGS = {
    "UTF-32LE": re.compile(rb"\xff\xfe\0\0|(?:[\t-\r -~]\0\0\0){2}"),
    "UTF-32BE": re.compile(rb"\0\0\xfe\xff|(?:\0\0\0[\t-\r -~]){2}"),
    "UTF-16LE": re.compile(rb"\xff\xfe|(?:[\t-\r -~]\0){2}"),
    "UTF-16BE": re.compile(rb"\xfe\xff|(?:\0[\t-\r -~]){2}"),
}


def wide_encoding(data: bytes) -> str | None:
    return next((name for name, start in _WIDE_ENCODINGS.items() if start.match(data)), None)


def utf8_of(text: str | BytesLike) -> bytes:
    """Lone surrogates and bad bytes stay invalid UTF-8, for the parser to report in place."""
    if isinstance(text, str):
        data = text.encode(errors="surrogatepass")
    else:
        try:
            data = text if isinstance(text, bytes) else memoryview(text).tobytes()
        except TypeError:
            raise TypeError(f"expected str or bytes, not {type(text).__name__}") from None
        if encoding := wide_encoding(data):
            try:
                data = data.decode(encoding, "surrogatepass").encode(errors="surrogatepass")
            except UnicodeDecodeError as error:
                raise DecodeError(
                    f"the text is not valid {encoding}: {error.reason} at byte {error.start}"
                ) from None
    data = data.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")  # DOS tools end on Ctrl-Z
    # Where a bare CR ends the lines, a comment would otherwise run over the rest of the text.
    return re.sub(rb"\r(?!\n)", b"\n", data) if b"\r" in data else data
