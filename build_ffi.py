"""Write the C source of the API-mode cffi module, from tfnative.h and native/private/*.h.

Usage: build_ffi.py OUTPUT.c
"""

import re
import sys
from pathlib import Path

import cffi

NATIVE = Path(__file__).parent / "native"
HEADERS = [NATIVE / "include/tfnative/tfnative.h", *sorted(NATIVE.glob("private/*.h"))]


def declarations(header: str) -> str:
    """Drop what cffi's parser cannot read: everything of the preprocessor's but numbers."""
    header = re.sub(r"#ifdef __cplusplus.*?#endif", "", header, flags=re.DOTALL)
    header = re.sub(r"^#(?!define \w+ -?\d+$).*", "", header, flags=re.MULTILINE)
    return re.sub(r"\bTFN_(API|SLOW)\b", "", header)


def replace_once(source: str, pattern: str, replacement: str) -> str:
    edited, count = re.subn(pattern, replacement, source, flags=re.DOTALL)
    if count != 1:
        raise RuntimeError(f"cffi {cffi.__version__} wrote code without the expected {pattern!r}")
    return edited


def adapt_wrapper(wrapper: str, slow: bool) -> str:
    """Make one of cffi's function wrappers raise on a status, and keep the GIL unless it is slow.

    Giving up the GIL costs more than most calls do, and far more when another thread is busy.
    """
    if not slow:
        wrapper = replace_once(
            wrapper, r"Py_BEGIN_ALLOW_THREADS.*(\{ .* \}).*Py_END_ALLOW_THREADS", r"\1"
        )
    if "  int64_t result;" in wrapper:
        wrapper = replace_once(wrapper, "return pyresult;", "return finish_call(result, pyresult);")
    return wrapper


def main(output: str) -> None:
    text = "\n".join(header.read_text(encoding="utf-8") for header in HEADERS)
    includes = [f'#include "{header.name}"' for header in HEADERS[1:]]
    ffi = cffi.FFI()
    ffi.cdef(declarations(text))
    ffi.set_source("_tfnative.binding", "\n".join(['#include "binding.h"', *includes]))
    ffi.emit_c_code(output)

    slow = set(re.findall(r"TFN_SLOW\s+tfn_result\s+(\w+)\(", text))
    source, count = re.subn(
        r"^_cffi_f_(\w+)\(.*?^\}",
        lambda match: adapt_wrapper(match[0], match[1] in slow),
        Path(output).read_text(encoding="utf-8"),
        flags=re.DOTALL | re.MULTILINE,
    )
    if count != len(re.findall(r"^TFN_(?:API|SLOW) ", text, flags=re.MULTILINE)):
        raise RuntimeError(f"cffi {cffi.__version__} did not write one wrapper per function")
    source = replace_once(source, r"return (_cffi_init\([^;]*\));", r"return add_glue(\1);")
    Path(output).write_text(source, encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
