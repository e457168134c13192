"""Write the C source of the API-mode cffi module, from tfnative.h and native/private/*.h.

Usage: build_ffi.py OUTPUT.c OUTPUT.pyi
"""

import re
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import cffi

NATIVE = Path(__file__).parent / "native"
PRIVATE = sorted(set(NATIVE.glob("private/*.h")) - {NATIVE / "private/caller.h"})
HEADERS = [NATIVE / "include/tfnative/tfnative.h", *PRIVATE]
# The glue calls these on its hot paths, and gives Python no route of its own to them.
ALSO_FOR_PYTHON = {
    "tfn_add_child",
    "tfn_new",
    "tfn_private_built_in_types",
    "tfn_private_output_claim",
    "tfn_share",
}
# By the type that a function returns, what ends its wrapper. A name is not a status.
FINISHERS = {"tfn_result": "finish_call", "tfn_handle": "finish_new_handle", "const char*": None}
STUB_HEAD = """\
# Written by build_ffi.py from the C headers.
from typing import Any, Literal, NewType, overload

Handle = NewType("Handle", int)

class NewHandle: ...  # only glue.own() takes one
class CData: ...
"""


class Function(NamedTuple):
    slow: bool
    returns: str
    parameters: list[str]


def header_text() -> str:
    text = "\n".join(header.read_text(encoding="utf-8") for header in HEADERS)
    return re.sub(r"/\*.*?\*/|#ifdef __cplusplus.*?#endif", "", text, flags=re.DOTALL)


def functions_in(text: str) -> dict[str, Function]:
    found = {}
    for mark, declaration in re.findall(r"^TFN_(API|SLOW) ([^;]*)\);", text, flags=re.MULTILINE):
        start, _, listed = " ".join(declaration.split()).partition("(")
        returns, _, name = start.rpartition(" ")
        parameters = [] if listed == "void" else re.split(r", (?![^(]*\))", listed)
        found[name] = Function(mark == "SLOW", returns, parameters)
    return found


def replace_once(source: str, pattern: str, replacement: str) -> str:
    edited, count = re.subn(pattern, replacement, source, flags=re.DOTALL)
    if count != 1:
        raise RuntimeError(f"cffi {cffi.__version__} wrote code without the expected {pattern!r}")
    return edited


def adapt_wrapper(wrapper: str, function: Function) -> str:
    """Make one of cffi's function wrappers raise on a status, and keep the GIL unless it is slow.

    Giving up the GIL costs more than most calls do, so the library does that when it has to.
    """
    let_go = "caller.state.saved = let_go_of_gil(); " * function.slow
    wrapper = replace_once(
        wrapper,
        r"Py_BEGIN_ALLOW_THREADS.*(\{ .* \}).*Py_END_ALLOW_THREADS",
        rf"{{ Caller caller; enter_library(&caller); {let_go}\1 leave_library(&caller, 0); }}",
    )
    if finisher := FINISHERS[function.returns]:
        wrapper = replace_once(wrapper, "return pyresult;", f"return {finisher}(result, pyresult);")
    return wrapper


def adapt_module(source: str, functions: dict[str, Function]) -> str:
    """The headers, and not cffi's output, say what has to raise. Any mismatch fails the build."""
    adapted = []

    def adapt(match: re.Match[str]) -> str:
        adapted.append(match[1])
        return adapt_wrapper(match[0], functions[match[1]])

    source = re.sub(r"^_cffi_f_(\w+)\(.*?^\}", adapt, source, flags=re.DOTALL | re.MULTILINE)
    if sorted(adapted) != sorted(functions):
        raise RuntimeError(f"cffi {cffi.__version__} did not write one wrapper per function")
    return replace_once(source, r"return (_cffi_init\([^;]*\));", r"return add_glue(\1);")


def module_source(text: str) -> str:
    """The C that cffi writes for the headers' text."""
    # cffi's parser reads nothing of the preprocessor's but numbers.
    text = re.sub(r"^#(?!define \w+ -?\d+$).*", "", text, flags=re.MULTILINE)
    includes = [f'#include "{header.name}"' for header in PRIVATE]
    ffi = cffi.FFI()
    ffi.cdef(re.sub(r"\bTFN_(API|SLOW)\b", "", text))
    ffi.set_source("_tfnative.binding", "\n".join(['#include "binding.h"', *includes]))
    with tempfile.TemporaryDirectory() as folder:
        ffi.emit_c_code(str(output := Path(folder, "module.c")))
        return output.read_text("utf-8")


def annotated(declaration: str, structs: dict[str, str], *, is_member: bool = False) -> str:
    """A C parameter or member, as a Python name and type."""
    if callback := re.search(r"\(\*(\w+)\)", declaration):
        return f"{callback[1]}: CData"
    c_type, _, name = declaration.strip().removeprefix("const ").rpartition(" ")
    if c_type.removesuffix("*") in structs:
        return f"{name}: {c_type.removesuffix('*')}"
    if c_type.endswith("*") or name.endswith("]") or c_type == "tfn_visitor":
        takes_bytes = not is_member and declaration.startswith(("const char* ", "const void* "))
        return f"{name.partition('[')[0]}: CData" + " | bytes" * takes_bytes
    return f"{name}: " + {"tfn_handle": "Handle | Literal[0]", "double": "float"}.get(c_type, "int")


def stub_of(text: str, functions: dict[str, Function]) -> str:
    """What the glue calls is left out, so that Python reaches each function by one route."""
    glue = "".join(path.read_text(encoding="utf-8") for path in NATIVE.glob("python/*.c"))
    taken = set(re.findall(r"\btfn_\w+", re.sub(r"/\*.*?\*/", "", glue, flags=re.DOTALL)))
    structs = {
        name: body for body, name in re.findall(r"typedef struct \{(.*?)\} (\w+);", text, re.S)
    }
    lines = [STUB_HEAD]
    for name, body in structs.items():
        members = (annotated(member, structs, is_member=True) for member in body.split(";")[:-1])
        lines += [f"class {name}(CData):", *(f"    {member}" for member in members)]
    lines += ["class FFI:", "    def __getattr__(self, name: str) -> Any: ..."]
    for c_type, made in [*((f'Literal["{name}*"]', name) for name in structs), ("str", "Any")]:
        lines += [
            "    @overload",
            f"    def new(self, c: {c_type}, init: Any = ..., /) -> {made}: ...",
        ]
    lines.append("class Constants:")
    lines += [
        f"    {name}: int"
        for name in sorted(set(re.findall(r"\bTFN_\w+", text)) - {"TFN_API", "TFN_SLOW"})
    ]
    lines.append("class Functions:")
    for name, function in functions.items():
        if name not in taken - ALSO_FOR_PYTHON:
            listed = ", ".join(["self", *(annotated(one, structs) for one in function.parameters)])
            gives = {"tfn_result": "int", "tfn_handle": "NewHandle"}.get(function.returns, "CData")
            lines.append(f"    def {name}({listed}, /) -> {gives}: ...")
    return "\n".join([*lines, ""])


def write_if_changed(path: Path, text: str) -> None:
    """An unchanged file keeps its time, so that the build does not compile it again."""
    if not path.exists() or path.read_text("utf-8") != text:
        path.write_text(text, "utf-8")


def main(source: str, stub: str) -> None:
    text = header_text()
    functions = functions_in(text)
    write_if_changed(Path(source), adapt_module(module_source(text), functions))
    write_if_changed(Path(stub), stub_of(text, functions))


if __name__ == "__main__":
    main(*sys.argv[1:])
