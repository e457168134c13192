"""The scripts refuse what they cannot do before they install anything, and CI names all of them."""

import os
import re
import shutil
import subprocess

import pytest

from support import ROOT

pytestmark = pytest.mark.no_asan("only the shell runs")


@pytest.fixture
def checkout(tmp_path):
    for folder in ".ci", "scripts":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    return tmp_path


def refusal(checkout, script, *arguments, **programs):
    """Runs a script where each of `programs` is a line of shell, and nothing can be installed."""
    (folder := checkout / "bin").mkdir()
    for name, line in ({"python3": "exit 1", "dpkg-query": "echo installed"} | programs).items():
        (folder / name).write_text(f"#!/bin/sh\n{line}\n")
        (folder / name).chmod(0o755)
    variables = {"PATH": f"{folder}:{os.defpath}"}
    command = ["bash", checkout / script, *arguments]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    assert done.returncode != 0 and not (checkout / ".venv").exists()
    return done.stderr


@pytest.mark.parametrize(
    ("script", "names", "known"),
    [
        (".ci/run", ["lnit"], "lint"),
        (".ci/run", ["lint", "test"], "tests"),
        (".ci/run", [""], "lint"),
        (".ci/campaign", ["san"], "asan"),
    ],
)
def test_a_name_that_matches_nothing_is_an_error(checkout, script, names, known):
    error = refusal(checkout, script, *names)
    assert f"nothing is named '{names[-1]}'" in error and known in error.partition("are:")[2]


@pytest.mark.parametrize("script", ["scripts/demo", "scripts/test", "scripts/lint", "scripts/docs"])
def test_another_system_is_refused(checkout, script):
    error = refusal(checkout, script, uname="echo MINGW64_NT")
    assert "this system is MINGW64_NT. On Windows, use WSL." in error


def test_an_old_python_is_refused(checkout):
    assert "needs Python 3.10 or later" in refusal(checkout, "scripts/demo")


def test_a_step_stops_at_its_first_error_and_fails_the_run(checkout):
    script = """
        source .ci/common.sh
        broken() { false; echo "went on"; }
        campaign() { step first broken; step second true; }
        begin
        step outer campaign
        step last true
        finish
    """
    command = ["bash", "-euo", "pipefail", "-c", script]
    done = subprocess.run(command, cwd=checkout, capture_output=True, text=True, check=False)
    assert done.returncode == 1 and "went on" not in done.stdout
    assert re.findall(r"(\w+) +\d+ s  (\S+)", done.stdout.partition("in all")[2]) == [
        ("FAILED", "outer/first"),
        ("passed", "outer/second"),
        ("FAILED", "outer"),
        ("passed", "last"),
    ]


def test_the_weekly_workflow_and_the_guide_name_every_campaign():
    names = sorted(path.stem for path in (ROOT / ".ci" / "campaigns").glob("*.sh"))
    workflow = (ROOT / ".github" / "workflows" / "campaigns.yml").read_text()
    assert re.search(r"name: \[(.*)\]", workflow)[1].split(", ") == names
    guide = (ROOT / "CONTRIBUTING.md").read_text().partition("## Campaigns")[2]
    assert sorted(re.findall(r"(?m)^\| `([\w-]+)`", guide)) == names
