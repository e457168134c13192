"""Other kinds of file, by their leading bytes."""

from __future__ import annotations

import re

_TEXT_START = rb"(?:\xef\xbb\xbf)?\s*"
_KINDS = {
    _TEXT_START + rb"version https://git-lfs\.": (
        "a Git LFS pointer; get the real file with `git lfs pull`"
    ),
    _TEXT_START + rb"(?i:<(?:!doctype html|!--|html[\s>]|head[\s>]|body[\s>]))": (
        "an HTML page; download the raw file, not the page that shows it"
    ),
    _TEXT_START + rb"<\?xml": "an XML document, such as a server's error reply",
    rb"PK\x03\x04(?s:.{26})(?:metadata\.json|config\.json|model\.weights\.h5)": (
        "a .keras archive; Keras's model.export() writes a SavedModel from it"
    ),
    rb"PK\x03\x04": "a zip archive, as .keras and .npz files are; unpack it first",
    rb"\x89HDF\r\n\x1a\n": (
        "an HDF5 file, such as a Keras .h5 model; Keras's model.export() writes a SavedModel"
    ),
    rb"(?s:.)\0\0\0TFL3": "a TensorFlow Lite model, which is a FlatBuffer",
    rb"\x93NUMPY": "a NumPy .npy file; read it with numpy.load",
    rb"(?s:.{257})ustar(?:\x0000|  \0)": "a tar archive; unpack it first",
    rb"BZh[1-9]1AY&SY": "compressed with bzip2; decompress it first",
    rb"\xfd7zXZ\0": "compressed with xz; decompress it first",
    rb"\x28\xb5\x2f\xfd": "compressed with zstd; decompress it first",
}


def foreign_kind(head: bytes) -> str | None:
    return next((kind for pattern, kind in _KINDS.items() if re.match(pattern, head)), None)
