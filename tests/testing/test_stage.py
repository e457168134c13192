"""The kit names each bug in examples/faulty_stage, and so does the documented run under ASan."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from xml.etree import ElementTree

import pytest

from support import PLAIN, ROOT, needs
from support.cpp import compile_cpp, line_marked, needs_compiler

EXAMPLE = ROOT / "examples" / "faulty_stage"
STAGE, TESTS = EXAMPLE / "stage.cc", EXAMPLE / "check_stage.py"
pytestmark = needs_compiler


@pytest.fixture(scope="module", params=["-O0", "-O2"])
def folder(request, tmp_path_factory):
    made = tmp_path_factory.mktemp("stage")
    # GNU's addr2line loses the callers of inlined code in Clang's DWARF 5.
    compile_cpp(STAGE, made / "libstage.so", "-gdwarf-4", "-shared", "-fPIC", request.param)
    return made


def failures(folder, source, *options):
    (folder / "check_stage.py").write_text(source)
    (folder / "report.xml").unlink(missing_ok=True)  # a run that crashes writes none
    command = [sys.executable, "-m", "pytest", "-p", "pytest_tfnative", "--junit-xml=report.xml"]
    subprocess.run(
        [*command, *options, "check_stage.py"], cwd=folder, capture_output=True, check=False
    )
    cases = ElementTree.parse(folder / "report.xml").findall(".//testcase")
    return {case.get("name"): case.findtext("failure") for case in cases}


def at(marker):
    return f"at {STAGE}:{line_marked(STAGE, marker)}"


@pytest.fixture(scope="module")
def found(folder):
    return failures(folder, TESTS.read_text())


@pytest.mark.linux
def test_each_bug_is_named_with_its_line(found, folder):
    assert found["test_sound"] is None
    assert (
        found["test_leaks"] == f"1 native object leaked:\n  RunCallableResponse made {at('leak')}"
    )
    field = "RunCallableResponse.fetch[0].tensor_content"
    assert f"400 bytes of {field}, by tensor_content() {at('copy')}\n" in found["test_copies"]
    assert "AssertionError: 400 payload bytes were copied\n" in found["test_copies"]
    freed = f"by set_numpy() at {folder}/check_stage.py:{line_marked(TESTS, 'free')}"
    assert f"400 bytes, used {at('read')}, and freed earlier {freed}" in found["test_remembers"]


@pytest.mark.linux
def test_each_stray_write_is_named_with_its_line_and_its_span(found):
    def span(marker):
        return f"span from {STAGE}:{line_marked(STAGE, marker)}"

    overrun = span("overrun's span")
    for name, line in {
        "overruns": f"256 bytes, written past the end {at('overrun')}, through the {overrun}",
        "writes_late": f"400 bytes, written {at('late write')}, "
        f"after the end of the mutable {span('ended span')}",
        "casts_const_away": f"400 bytes, written {at('const write')}, "
        f"through the const {span('const span')}",
    }.items():
        assert found[f"test_{name}"] == f"1 write went where no span allows:\n  {line}"


@pytest.mark.linux
def test_each_wrong_release_is_named_with_its_line(found):
    start = "1 handle was released twice, or not by the owner:\n  RunCallableResponse released"
    twice = f"{start} {at('first release')}, and again {at('second release')}"
    assert found["test_releases_twice"] == twice
    callers = f"{start} {at('not ours')}, but it is the caller's handle: Python owns it"
    assert found["test_releases_the_callers"] == callers


@pytest.mark.linux
def test_a_forgotten_move_is_named_with_its_line(found):
    field = "RunCallableResponse.fetch[0].tensor_content"
    assert f"400 bytes of {field}, by SetTensor() {at('move')}\n" in found["test_forgets_to_move"]


@pytest.mark.no_asan("it ends the process at that read")
def test_with_no_fixture_the_old_pointer_reads_poison(folder):
    found = failures(folder, TESTS.read_text().replace(", no_freed_reads", ""), "-k", "remembers")
    assert "assert nan == 100" in found["test_remembers"]


def has_asan():
    ask = ["g++", "-print-file-name=libasan.so"]
    return shutil.which("g++") and os.path.isabs(subprocess.check_output(ask, text=True, env=PLAIN))


@pytest.mark.linux
@needs(has_asan(), "GCC's address sanitizer")
@pytest.mark.skipif(
    sysconfig.get_config_var("Py_GIL_DISABLED") == 1, reason="no PYTHONMALLOC=malloc"
)
@pytest.mark.no_asan("the recipe preloads it over an ordinary build")
def test_the_recipe_for_asan(tmp_path):
    recipe = re.search(
        r"(?s)## Your stage under ASan.*?```sh\n(.*?)```", (ROOT / "docs/testing.md").read_text()
    )[1]
    shutil.copy(STAGE, tmp_path)
    source = TESTS.read_text().replace(", no_freed_reads", "")
    (tmp_path / "test_stage.py").write_text(source)
    commands = f'tfnative() {{ "{sys.executable}" -m tfnative "$@"; }}\n'
    commands += recipe.replace(" python ", f' "{sys.executable}" ')

    def run(chosen):
        variables = {**os.environ, "PYTEST_ADDOPTS": f"-p pytest_tfnative -k {chosen}"}
        options = {"cwd": tmp_path, "env": variables, "capture_output": True, "text": True}
        return subprocess.run(["bash", "-ec", commands], check=False, **options)

    assert (sound := run("test_sound")).returncode == 0, sound.stdout + sound.stderr
    report = run("test_remembers").stderr
    assert "heap-use-after-free" in report and f"stage.cc:{line_marked(STAGE, 'read')}" in report
