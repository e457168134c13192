"""The printers, in the real gdb."""

import re
import shutil
from pathlib import Path

import pytest

from support import PLAIN, needs
from support.cpp import compile_cpp, needs_compiler, run_program
from tfnative._core.install_dirs import build_settings

SOURCE = Path(__file__).with_name("debugged.cc")
NODE = r'NodeDef {name: "a\033[2J" attr { key: "n" value { i: 1 } }}'
pytestmark = [
    pytest.mark.linux_calls,
    needs_compiler,
    needs(shutil.which("gdb"), "gdb"),
    pytest.mark.compiler,
    pytest.mark.no_asan("its leak checker does not run under a debugger"),
]


def debug(*commands, files):
    options = [word for command in commands for word in ("-ex", command)]
    done = run_program("gdb", "-nx", "-batch", *options, *files, env=PLAIN, text=True)
    assert "Python Exception" not in done.stderr and "internal-error" not in done.stderr
    return done.stdout + done.stderr


def shown(*expressions):
    return [step for one in expressions for step in (f"echo \\n{one}=", f"output {one}")]


def test_each_state_prints_and_the_program_goes_on(tmp_path):
    program, core = compile_cpp(SOURCE, tmp_path / "debugged", "-g"), tmp_path / "core"
    script = build_settings()["gdb-script"]
    names = (
        "node reference *pointer value unset untyped null arena stale ended released large graph"
    )
    output = debug(
        f"add-auto-load-safe-path {script}",
        *("break Stop", "run", "catch throw", "backtrace", "up"),
        *shown("ticks._M_i", *names.split(), "ticks._M_i"),
        *("echo \\n", "with print pretty -- print untyped", f"generate-core-file {core}"),
        *('break malloc thread 1 if $_any_caller_is("tfn_set", 12)', "continue", "delete"),
        *("frame function main", *shown("(node)", "(untyped)"), "echo \\n"),
        *("tbreak mmap thread 1", "continue", "frame function main", *shown("((node))")),
        "continue",
        files=[program],
    )
    values = dict(re.findall(r"(?m)^(\S+?)=(.*)", output))
    assert values["node"] == values["reference"] == values["*pointer"] == NODE, output
    assert values["value"] == NODE and values["unset"] == "{}"
    assert values["untyped"] == values["(untyped)"] == "VersionDef {producer: 7}"
    assert values["null"] == "<null>"
    assert values["arena"] == "<Arena>"
    assert re.fullmatch(r"<stale NodeDef: .*clear_node\(\).* ended it>", values["stale"])
    assert values["ended"] == values["stale"]
    assert values["released"].endswith(" <released, or not a handle>")
    assert "truncated" in values["large"] and len(values["large"]) < 2000
    assert values["graph"].endswith("...}") and len(values["graph"]) < 20_000
    assert values["(node)"] == "<locked by a call that is under way>"
    assert values["((node))"].startswith("<too large, or a stopped thread holds a lock>")
    assert "VersionDef {\n  producer: 7\n}" in output
    assert re.search(
        r"#0 +Stop \(argument=NodeDef .*, number=\d+ VersionDef \{producer: 7\}\)", output
    )
    assert len(set(re.findall(r"ticks._M_i=(\d+)", output))) == 1, "another thread has run"
    assert "\033" not in output
    assert "the program ends with 0 more objects" in output and "exited normally" in output

    output = debug(f"source {script}", "up", *shown("node"), files=[program, core])
    assert re.search(r"node=<handle \d+, whose text needs a process that can run>", output)
