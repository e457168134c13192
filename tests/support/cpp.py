"""Compiling C++ against the library under test."""

import ctypes
import os
import shlex
import shutil
import subprocess
import sys

from support import PLAIN, UNDER_ASAN, needs
from tfnative._core.install_dirs import build_settings

needs_compiler = needs(all(map(shutil.which, ["c++", "addr2line"])), "a compiler and binutils")
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"]

ADDRESS, HANDLE = ctypes.c_void_p, ctypes.c_int64


def load_library(path):
    """The C ABI as C calls it, with no Python binding between."""
    loaded = ctypes.CDLL(str(path))
    small, text = ctypes.c_int32, ctypes.c_char_p
    for name, parameters in {
        "tfn_new": [small, HANDLE],
        "tfn_share": [HANDLE, small],
        "tfn_release": [HANDLE],
        "tfn_type_of": [HANDLE],
        "tfn_view_span": [HANDLE, ADDRESS],
        "tfn_tensor_get": [HANDLE, small, ctypes.c_int64, small, ADDRESS],
        "tfn_tensor_adopt": [HANDLE, small, ADDRESS, small, ADDRESS],
        "tfn_tensor_to_dlpack": [HANDLE, small, small, ADDRESS],
        "tfn_tensor_from_dlpack": [HANDLE, small, small, ADDRESS],
        "tfn_parse_chunks": [small, HANDLE, ADDRESS, ctypes.c_size_t, ADDRESS, ADDRESS],
        "tfn_schema_load": [text, ctypes.c_size_t],
        "tfn_schema_find_type": [small, text],
        "tfn_records_open": [text],
        "tfn_records_read": [HANDLE],
        "tfn_records_create": [text],
        "tfn_records_write": [HANDLE, text, ctypes.c_size_t],
    }.items():
        getattr(loaded, name).argtypes, getattr(loaded, name).restype = parameters, HANDLE
    loaded.tfn_error_message.restype = text
    return loaded


SUFFIX = "dylib" if sys.platform == "darwin" else "so"
LIBRARY_FILE = f"{build_settings()['lib-dir']}/libtfnative.{SUFFIX}"
library = load_library(LIBRARY_FILE)


def compile_cpp(source, output, *flags, linked=True):
    settings = build_settings()
    ours = shlex.split(f"{settings['cflags']} {settings['libs']}") * linked
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    command = [*compiler, "-std=c++17", "-pthread", source, "-o", output, *flags, *ours]
    if UNDER_ASAN and linked:  # the flag changes the layout of another libprotobuf's classes
        command += ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    done = subprocess.run(command, capture_output=True, text=True, check=False, env=PLAIN)
    assert done.returncode == 0, done.stderr[:6000]
    return output


def run_program(*command, **options):
    return subprocess.run(command, capture_output=True, timeout=120, check=False, **options)


def line_marked(source, marker):
    lines = source.read_text().splitlines()
    return next(
        n for n, line in enumerate(lines, 1) if line.endswith((f"// {marker}", f"# {marker}"))
    )
