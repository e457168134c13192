"""C++ written for TensorFlow's generated classes, compiled for those and for ours."""

import difflib
import importlib.util
import os
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
from google.protobuf import text_format

from support import DATA, PLAIN, needs_tensorflow, oracle
from support.cpp import compile_cpp, needs_compiler, run_program
from tfnative._core.install_dirs import build_settings

HERE = Path(__file__).parent / "ported"
pytestmark = [needs_compiler, needs_tensorflow, pytest.mark.compiler]


def ported(source):
    """The whole of the port. Each line keeps its number."""
    source = source.replace('#include "tensorflow/core/platform/protobuf.h"', "")
    source = re.sub(r'#include "(.*)\.pb\.h"', r"#include <tfnative/typed/\1.hpp>", source)
    return source.replace("namespace tf = tensorflow;", "namespace tf = tfnative::tf;")


def compile_theirs(source, folder):
    root = Path(importlib.util.find_spec("tensorflow").origin).parent
    utf8 = root / "include/external/com_google_protobuf/third_party/utf8_range"
    flags = [f"-I{root}/include", f"-I{utf8}", "-DNDEBUG", "-w", f"-Wl,-rpath,{root}"]
    library = root / "libtensorflow_framework.so.2"
    return compile_cpp(source, folder / "theirs", *flags, library, linked=False)


def compile_ours(text, folder, *flags):
    (folder / "ported.cc").write_text(ported(text))
    return compile_cpp(folder / "ported.cc", folder / "ours", *flags)


IDIOMS = (HERE / "idioms.cc").read_text()
ONE_IDIOM = re.compile(r"(?ms)^(IDIOM|REFUSED|THROWS)\((\w+)\) \{$.*?^\}$")
MARKS = {name: mark for mark, name in ONE_IDIOM.findall(IDIOMS)}
THREW = 77  # the exit status of an idiom that threw tfnative::Error


def marked(*marks):
    return {name for name, mark in MARKS.items() if mark in marks}


def with_only(names):
    """The idioms' source, with blank lines in the place of all others."""
    return ONE_IDIOM.sub(lambda m: m[0] if m[2] in names else "\n" * m[0].count("\n"), IDIOMS)


def outcomes(program):
    """Each idiom's output, exit status and stderr."""
    # With these, glibc overwrites what is freed, so a dangling reference prints something else.
    poison = {"MALLOC_PERTURB_": "165", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
    done = run_program(program, encoding="latin-1", env={**PLAIN, **poison})
    assert done.returncode == 0, done.stderr
    errors = dict(re.findall(r"(?s)@@ (\w+)\n(.*?)(?=@@ |\Z)", done.stderr))
    printed = re.findall(r"(?s)@@ (\w+)\n(.*?)@= (-?\d+)\n", done.stdout)
    return {name: (output, int(status), errors[name]) for name, output, status in printed}


def test_three_idioms_in_four_are_the_same():
    assert len(MARKS) == len(re.findall(r"(?m)^(?:IDIOM|REFUSED|THROWS)\(", IDIOMS)) >= 150
    assert len(marked("IDIOM")) >= 0.75 * len(MARKS)


@pytest.mark.linux
def test_no_idiom_differs_in_silence(tmp_path):
    theirs = outcomes(compile_theirs(HERE / "idioms.cc", tmp_path))
    assert {name for name, (out, status, _) in theirs.items() if out and status == 0} == set(MARKS)
    compiled = marked("IDIOM", "THROWS")
    ours = outcomes(compile_ours(with_only(compiled), tmp_path, "-w"))
    assert set(ours) == compiled
    faults = []
    for name, (output, status, errors) in ours.items():
        expected = theirs[name][0]
        if MARKS[name] == "THROWS":
            is_right = status == THREW and expected.startswith(output)
        else:
            is_right = status == 0 and output == expected
        if not is_right:
            faults.append(
                f"{MARKS[name]}({name}) ended with status {status}\n"
                f"  theirs: {expected!r}\n  ours:   {output!r}\n{errors[:1000]}"
            )
    assert not faults, "\n".join(faults)


def named_by_errors(names):
    """Those of the idioms in which the compiler finds an error."""
    source = ported(with_only(names))
    command = shlex.split(f"{os.environ.get('CXX', 'c++')} {build_settings()['cflags']}")
    command += ["-std=c++17", "-fsyntax-only", "-w", "-xc++", "-"]
    done = subprocess.run(
        command, input=source, capture_output=True, text=True, check=False, env=PLAIN
    )
    lines = {int(line) for line in re.findall(r"(?m)^<stdin>:(\d+):", done.stderr)}
    named = set()
    for idiom in ONE_IDIOM.finditer(source):
        first = source.count("\n", 0, idiom.start()) + 1
        if not lines.isdisjoint(range(first, first + idiom[0].count("\n") + 1)):
            named.add(idiom[2])
    return named


def test_each_refused_idiom_does_not_compile():
    left = marked("REFUSED")
    # A compiler reports a broken template only where it is first used, and may stop early.
    while left and (named := named_by_errors(left)):
        left -= named
    assert left == set()


@pytest.mark.linux
def test_random_edits_print_the_same(tmp_path):
    source = HERE / "random_edits.cc"
    programs = compile_theirs(source, tmp_path), compile_ours(source.read_text(), tmp_path, "-w")
    theirs, ours = (run_program(program, "400") for program in programs)
    assert (theirs.returncode, ours.returncode) == (0, 0), ours.stderr
    assert len(theirs.stdout) > 10**6 and ours.stdout.splitlines() == theirs.stdout.splitlines()


# The sample graphs have no function and nothing to fold. This computes 9 * [0, 1, ... 5].
FUNCTION_CALLS = r"""
node { name: "ramp" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } }
       attr { key: "value" value { tensor {
         dtype: DT_FLOAT tensor_shape { dim { size: 6 } } float_val: [0, 1, 2, 3, 4, 5] } } } }
node { name: "three" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } }
       attr { key: "value" value { tensor { dtype: DT_FLOAT tensor_shape {} float_val: 3 } } } }
node { name: "forwarded" op: "Identity" input: "three"
       attr { key: "T" value { type: DT_FLOAT } } }
node { name: "call" op: "ScaleTwice" input: ["ramp", "forwarded"] device: "/device:CPU:0"
       attr { key: "T" value { type: DT_FLOAT } } }
library { function {
  signature {
    name: "ScaleTwice" attr { name: "T" type: "type" }
    input_arg { name: "x" type_attr: "T" } input_arg { name: "factor" type_attr: "T" }
    output_arg { name: "y" type_attr: "T" } }
  node_def { name: "twice" op: "Mul" input: ["once:z:0", "factor"]
             attr { key: "T" value { placeholder: "T" } } }
  node_def { name: "once" op: "Mul" input: ["x", "factor"]
             attr { key: "T" value { placeholder: "T" } } }
  ret { key: "y" value: "twice:z:0" } } }
"""
PASSES = ["inlined", "bypassed", "sorted", "folded", "deduped", "pruned", "renamed", "removed"]


def optimized(program, graph, fetches):
    done = run_program(program, *fetches, input=graph.SerializeToString())
    assert done.returncode == 0, done.stderr
    # On some processors TensorFlow's library also logs to stderr as it loads.
    counts = re.findall(r"(?m)^(\w+) (\d+)$", done.stderr.decode())
    changes = {name: int(count) for name, count in counts}
    assert list(changes) == PASSES, done.stderr
    return type(graph).FromString(done.stdout), changes


def check_order_and_names(graph):
    earlier = set()
    for node in graph.node:
        assert {name.lstrip("^").partition(":")[0] for name in node.input} <= earlier
        assert node.name not in earlier
        earlier.add(node.name)


@pytest.mark.linux
def test_graph_passes_port_and_give_the_same_bytes(tmp_path):
    source = (HERE / "passes.cc").read_text()
    edited = source.replace("std::string* content =", "auto* content =")
    lines = source.splitlines()
    matcher = difflib.SequenceMatcher(None, lines, ported(edited).splitlines(), autojunk=False)
    assert sum(block.size for block in matcher.get_matching_blocks()) >= 0.98 * len(lines)
    theirs = compile_theirs(HERE / "passes.cc", tmp_path)
    ours = compile_ours(edited, tmp_path, "-Wall", "-Wextra", "-Werror")

    def on_both(graph, *fetches):
        expected, changes = optimized(theirs, graph, fetches)
        result, our_changes = optimized(ours, graph, fetches)
        assert our_changes == changes
        # Each runtime writes a map in an order of its own, so upb sorts both.
        assert result.SerializeToString(deterministic=True) == expected.SerializeToString(
            deterministic=True
        )
        check_order_and_names(result)
        assert len(result.node) == len(graph.node) - changes["removed"] < len(graph.node)
        return {node.name: node for node in result.node}, changes

    for name, fetch in ("graph.pb", "Identity"), ("cond_graph.pb", "y"):
        graph = oracle.pb2("GraphDef").FromString((DATA / name).read_bytes())
        nodes, changes = on_both(graph, fetch)
        assert fetch in nodes and changes["sorted"] and changes["deduped"] and changes["renamed"]

        nodes, changes = on_both(text_format.Merge(FUNCTION_CALLS, graph), fetch, "call")
        assert [step for step, count in changes.items() if count == 0] == []
        (result,) = nodes["call"].input
        content = nodes[result].attr["value"].tensor.tensor_content
        assert np.frombuffer(content, np.float32).tolist() == [0, 9, 18, 27, 36, 45]
