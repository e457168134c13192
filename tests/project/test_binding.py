"""The compiled module raises on every status, and is sound whichever Python built it."""

import runpy
import subprocess
import sys
import sysconfig
import threading

import pytest

import tfnative as tfn
from support import PLAIN, ROOT, needs_module
from support.cpp import needs_compiler
from tfnative._core import ffi, lib
from tfnative._core.glue import locked

BUILD = runpy.run_path(str(ROOT / "build_ffi.py"))
FUNCTIONS = BUILD["functions_in"](BUILD["header_text"]())
ON_HANDLES = [
    name for name, f in FUNCTIONS.items() if "".join(f.parameters).startswith("tfn_handle")
]


def test_the_headers_declare_what_the_module_has():
    assert sorted(FUNCTIONS) == [name for name in dir(lib) if name.startswith("tfn_")]
    assert len(ON_HANDLES) > len(FUNCTIONS) / 2


@pytest.mark.parametrize("name", ON_HANDLES)
def test_a_status_raises(name):
    function = getattr(lib, name)
    arguments = [0 if kind.kind == "primitive" else ffi.NULL for kind in ffi.typeof(function).args]
    with pytest.raises((tfn.StalePointerError, ValueError), match=r"null|NULL|dtype"):
        function(*arguments)


@needs_module("setuptools")
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("return pyresult;", "return py_result;"),
        ("\n_cffi_f_tfn_clear(", "\n_cffi_wrapper_tfn_clear("),
        ("return _cffi_init(", "return _cffi_start("),
    ],
)
def test_other_output_from_cffi_fails_the_build(old, new):
    source = BUILD["module_source"](BUILD["header_text"]())
    # A local's spelling is not what decides.
    adapted = BUILD["adapt_module"](source.replace("int64_t result;", "long result;"), FUNCTIONS)
    statuses = [f for f in FUNCTIONS.values() if f.returns != "const char*"]
    assert adapted.count("(result, pyresult);") == len(statuses)
    with pytest.raises(RuntimeError, match="cffi"):
        BUILD["adapt_module"](source.replace(old, new, 1), FUNCTIONS)


@pytest.mark.abi3
def test_calls_that_return_none_leave_its_count_alone():
    lock, before = threading.Lock(), sys.getrefcount(None)
    for _ in range(1000):
        with locked(lock):
            pass
    assert sys.getrefcount(None) > before - 500


@needs_compiler
def test_no_return_of_a_constant_is_left_to_python_s_headers(tmp_path):
    """Python 3.12 defines these macros to take no reference, which aborts Python 3.10."""
    macros = [f"Py_RETURN_{name}" for name in ("NONE", "TRUE", "FALSE", "NOTIMPLEMENTED")]
    lines = [f"#undef {macro}\n#define {macro} takes_no_reference\n" for macro in macros]
    (tmp_path / "Python.h").write_text("".join(["#include_next <Python.h>\n", *lines]))
    (uses := tmp_path / "uses.c").write_text('#include "binding.h"\n' + ";".join(macros))
    ours = [ROOT / "native" / name for name in ("python", "private", "include")]
    includes = [f"-I{folder}" for folder in (tmp_path, sysconfig.get_path("include"), *ours)]
    for source in uses, *ours[0].glob("*.c"):
        expanded = subprocess.check_output(["cc", "-E", *includes, source], env=PLAIN)
        assert b"takes_no_reference" not in expanded, source
