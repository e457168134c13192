"""Stages that are built with a sanitizer, against the library that is not."""

import signal
from pathlib import Path

import pytest

from support import PLAIN
from support.cpp import compile_cpp, line_marked, needs_compiler, run_program

SOURCE = Path(__file__).with_name("sanitized.cc")
pytestmark = [
    pytest.mark.linux,
    needs_compiler,
    pytest.mark.compiler,
    pytest.mark.no_asan("the library must be an ordinary build"),
]


def test_tsan_reports_a_race_on_a_span_and_nothing_else(tmp_path):
    program = compile_cpp(SOURCE, tmp_path / "stage", "-g1", "-fsanitize=thread")
    sound = run_program(program, "sound", cwd=tmp_path, env=PLAIN, text=True)
    assert (sound.returncode, sound.stderr[:6000]) == (0, "")
    for other_use in "read", "write", "serialize", "clone":
        report = run_program(program, f"race-{other_use}", env=PLAIN, text=True).stderr
        assert "ThreadSanitizer: data race" in report, other_use
        assert f"sanitized.cc:{line_marked(SOURCE, 'race')}" in report


def test_asan_stops_a_write_just_outside_a_tensor(tmp_path):
    program = compile_cpp(SOURCE, tmp_path / "stage", "-g1", "-fsanitize=address")

    def run(how, size, index, options="symbolize=0"):
        variables = {**PLAIN, "ASAN_OPTIONS": options}
        return run_program(program, how, str(size), str(index), env=variables, text=True)

    sizes = [0, 1, 7, 64, 400, 4096, 4097, 1 << 20]
    for how, size in [*(("allocated", size) for size in sizes), ("copied", 13), ("parsed", 100)]:
        for index in -1, size:
            assert "ERROR: AddressSanitizer" in run(how, size, index).stderr, (how, size, index)
        assert size == 0 or run(how, size, size - 1).returncode == 0
    report = run("allocated", 400, 400, options="").stderr
    assert "heap-buffer-overflow" in report
    assert f"sanitized.cc:{line_marked(SOURCE, 'write')}" in report

    # This program is also the one that has a guard and no GoogleTest.
    done = run_program(program, "no-reporter", env=PLAIN, text=True)
    assert done.returncode == -signal.SIGABRT
    assert done.stderr.startswith("1 native object leaked:\n  Arena made at")
