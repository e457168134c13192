"""The typed C++ classes, against TensorFlow's generated ones and Google's Python protobuf."""

import importlib.util
import os
import re
import signal
from pathlib import Path

import pytest

import tfnative as tfn
from support import ROOT, needs_tensorflow, oracle
from support.cpp import STRICT, compile_cpp, line_marked, needs_compiler, run_program
from support.random_messages import is_map

HERE = Path(__file__).parent / "typed"
TYPED = Path(tfn.get_include(), "tfnative", "typed")
pytestmark = [needs_compiler, pytest.mark.compiler]


@pytest.mark.parametrize("name", ["fields", "values", "tensors"])
def test_a_program_s_own_checks(name, tmp_path):
    done = run_program(compile_cpp(HERE / f"{name}.cc", tmp_path / name, *STRICT), text=True)
    assert done.returncode == 0, done.stderr


def test_values_outlast_a_refusal_of_each_allocation(tmp_path):
    # What libprotobuf leaves half made is never freed.
    variables = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0:alloc_dealloc_mismatch=0"}
    program = compile_cpp(HERE / "refused.cc", tmp_path / "refused", "-w")
    done = run_program(program, text=True, env=variables)
    assert done.returncode == 0, done.stderr


@pytest.mark.linux
def test_the_guards_name_each_planted_fault(tmp_path):
    source = HERE / "guards.cc"
    leak, copy, free, read = (
        f"{source}:{line_marked(source, name)}" for name in ("leak", "copy", "free", "read")
    )
    program = compile_cpp(source, tmp_path / "guards", "-g", *STRICT)
    variables = {"PATH": "/usr/bin:/bin", "ASAN_OPTIONS": "handle_segv=0"}
    done = run_program(program, text=True, env=variables)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == [
        "1 native object leaked:",
        f"  TensorProto made at {leak}",
        "72000 payload bytes were copied:",
        "  36000 bytes of RunCallableResponse.fetch[0].tensor_content, "
        f"by tensor_content() at {copy} (2 times)",
        "its own failure",
        "1 freed payload was used through an old pointer:",
        f"  36000 bytes, used at {read}, and freed earlier by clear_fetch() at {free}",
    ]
    without_addr2line = run_program(program, text=True, env={"PATH": str(tmp_path)})
    assert re.search(r"TensorProto made at guards\+0x\w+\n", without_addr2line.stdout)
    assert run_program(program, "a", "wild", "write", env=variables).returncode == -signal.SIGSEGV


def test_each_proto_file_has_a_header():
    protos = ROOT / "native" / "protos"
    names = [path.relative_to(protos).with_suffix(".hpp") for path in protos.rglob("*.proto")]
    assert len(names) > 80 and [name for name in names if not (TYPED / name).is_file()] == []


def cpp_name(descriptor):
    package = descriptor.file.package
    space = f".{package}".removeprefix(".tensorflow").replace(".", "::")
    return f"tf{space}::{descriptor.full_name.removeprefix(f'{package}.').replace('.', '_')}"


def sample(field):
    """A value in Python and in C++."""
    if field.enum_type:
        value = field.enum_type.values[-1]
        scope = cpp_name(field.enum_type)
        prefix = f"{scope}_" if field.enum_type.containing_type else scope.rpartition(":")[0] + ":"
        return value.number, prefix + value.name
    if field.cpp_type == field.CPPTYPE_STRING:
        return (
            field.name if field.type == field.TYPE_STRING else field.name.encode()
        ), f'"{field.name}"'
    if field.cpp_type == field.CPPTYPE_BOOL:
        return True, "true"
    return field.number, str(field.number)


def set_in_both(message, field, name):
    """Sets the field of upb's message, and gives C++ that does the same and reads it back."""
    if is_map(field):
        key, value = field.message_type.fields
        (our_key, cpp_key), entries = sample(key), getattr(message, field.name)
        entry = f"(*m.mutable_{name}())[{cpp_key}]"
        if value.message_type:
            entries[our_key].SetInParent()
            return f"{entry}; EXPECT(m.{name}().contains({cpp_key}));"
        entries[our_key], cpp = sample(value)
        return f"{entry} = {cpp}; EXPECT(m.{name}().at({cpp_key}) == {cpp});"
    if field.message_type and field.is_repeated:
        getattr(message, field.name).add()
        return f"EXPECT(m.add_{name}() && m.{name}(0).ByteSizeLong() == 0 && m.{name}_size() == 1);"
    if field.message_type:
        getattr(message, field.name).SetInParent()
        return f"EXPECT(m.mutable_{name}() && m.has_{name}());"
    value, cpp = sample(field)
    if field.is_repeated:
        getattr(message, field.name).append(value)
        return f"m.add_{name}({cpp}); EXPECT(m.{name}(0) == {cpp});"
    setattr(message, field.name, value)
    return f"m.set_{name}({cpp}); EXPECT(m.{name}() == {cpp});"


@pytest.mark.parametrize("made", ["auto m = {}::New();", "{} m;"], ids=["pointer", "value"])
def test_every_field_of_every_type_gives_upb_s_bytes(made, tmp_path):
    lines = ["#include <tfnative/messages.hpp>", f'#include "{HERE}/check.h"']
    lines.append('void Print(std::string s) { for (uint8_t c : s) printf("%02x", c); puts(""); }')
    expected = []
    for index, full_name in enumerate(oracle.message_names()):
        expected.append(message := oracle.pb2(full_name)())
        lines.append(f"void F{index}() {{ {made.format(cpp_name(message.DESCRIPTOR))}")
        for field in message.DESCRIPTOR.fields:
            name = field.name.lower()
            lines.append(set_in_both(message, field, name + "_" * (name in KEYWORDS)))
        lines.append("Print(m.SerializeAsString()); }")
    lines += ["int main() {", *(f"F{index}();" for index in range(len(expected))), "}"]
    (tmp_path / "all.cc").write_text("\n".join(lines))
    done = run_program(
        compile_cpp(tmp_path / "all.cc", tmp_path / "all", "-Wall", "-Werror"), text=True
    )
    assert done.returncode == 0, done.stderr
    for message, printed in zip(expected, done.stdout.splitlines(), strict=True):
        assert type(message).FromString(bytes.fromhex(printed)) == message


KEYWORDS = {"class", "default", "namespace", "template"}


def tensorflow_folder():
    return Path(importlib.util.find_spec("tensorflow").origin).parent


def accessors_in(text, pattern):
    found = set(re.findall(pattern, text))
    return {(cls, name) for cls, name in found if name[0].islower() and "_internal" not in name}


@needs_tensorflow
def test_no_accessor_of_a_generated_class_is_missing():
    theirs, ours = set(), set()
    for header in TYPED.glob("tensorflow/core/**/*.hpp"):
        generated = tensorflow_folder() / "include" / header.relative_to(TYPED).with_suffix(".pb.h")
        if generated.is_file():
            theirs |= accessors_in(
                generated.read_text(), r"(?m)^(?:inline|PROTOBUF_ALWAYS_INLINE) .* (\w+)::(\w+)\("
            )
            for cls, body in re.findall(r"(?s)\nclass (\w+) :(.*?)template <", header.read_text()):
                ours |= {(cls, name) for name in re.findall(r"(\w+)\([^()]*\)(?: const)? \{", body)}
    oneofs = {(cls, name.removesuffix("_case")) for cls, name in ours if name.endswith("_case")}
    private = {(cls, f"{verb}_{name}") for cls, name in oneofs for verb in ("has", "clear_has")}
    assert len(theirs) > 4000
    missing = {one for one in theirs - ours - private if not one[1].startswith("set_has_")}
    # A payload is no std::string, so it cannot change hands as one.
    assert missing == {
        ("TensorProto", "release_tensor_content"),
        ("TensorProto", "set_allocated_tensor_content"),
    }


@pytest.mark.parametrize("page", ["cpp.md", "testing.md"])
def test_the_manual_s_programs_run(page, tmp_path):
    programs = re.findall(r"(?s)```cpp\n(.*?)```", (ROOT / "docs" / page).read_text())
    assert programs
    for source in programs:
        (tmp_path / "main.cc").write_text(source)
        program = compile_cpp(tmp_path / "main.cc", tmp_path / "main", *STRICT)
        assert run_program(program, cwd=tmp_path).returncode == 0, source
