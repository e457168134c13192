"""The guards and the matcher in the real GoogleTest. misuse.cc checks most of itself."""

import json
import re
from pathlib import Path

import pytest

from support import ROOT, needs
from support.cpp import STRICT, compile_cpp, needs_compiler, run_program

SOURCE = Path(__file__).with_name("misuse.cc")
pytestmark = [
    needs_compiler,
    needs(Path("/usr/include/gmock/gmock.h").is_file(), "GoogleTest and gMock"),
    pytest.mark.compiler,
]


def test_only_the_tests_with_a_planted_fault_fail(tmp_path):
    libraries = ["-lgmock_main", "-lgmock", "-lgtest"]
    manual = re.search(r"(?s)```c\+\+\n(.*?)```", (ROOT / "docs/testing.md").read_text())[1]
    (tmp_path / "all.cc").write_text(f'{manual}#include "{SOURCE}"\n')
    program = compile_cpp(tmp_path / "all.cc", tmp_path / "misuse", "-g1", *STRICT, *libraries)
    variables = {"PATH": "/usr/bin:/bin", "ASAN_OPTIONS": "handle_segv=0"}
    done = run_program(program, "--gtest_output=json", cwd=tmp_path, env=variables, text=True)
    assert done.returncode == 1, done.stdout + done.stderr
    report = json.loads((tmp_path / "test_detail.json").read_text())
    failures = {
        test["name"]: [failure["failure"] for failure in test["failures"]]
        for suite in report["testsuites"]
        for test in suite["testsuite"]
        if "failures" in test
    }
    assert failures.keys() == {"FailsForALeak", "FailsForACopy"}, done.stdout
    assert report["tests"] > 30
    (leak,), (copy,) = failures["FailsForALeak"], failures["FailsForACopy"]
    assert f"1 native object leaked:\n  TensorProto made at {SOURCE}:" in leak
    assert "4000 payload bytes were copied" in copy
