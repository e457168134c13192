"""Every status that the library returns becomes an exception, or the build fails."""

import runpy

import pytest

import tfnative as tfn
from support import ROOT, needs_module
from tfnative._core import ffi, lib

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
def test_other_output_from_cffi_fails_the_build(old, new, tmp_path):
    BUILD["write_module"](BUILD["header_text"](), str(tmp_path / "module.c"))
    source = (tmp_path / "module.c").read_text()
    # A local's spelling is not what decides.
    adapted = BUILD["adapt_module"](source.replace("int64_t result;", "long result;"), FUNCTIONS)
    statuses = [f for f in FUNCTIONS.values() if f.returns != "const char*"]
    assert adapted.count("(result, pyresult);") == len(statuses)
    with pytest.raises(RuntimeError, match="cffi"):
        BUILD["adapt_module"](source.replace(old, new, 1), FUNCTIONS)
