"""What every command shares: errors, exit codes, pipes and the terminal."""

import json
import signal
import subprocess

import pytest

import tfnative as tfn
from support import DATA
from support.command import COMMAND, on_terminal, run

GRAPH = DATA / "graph.pb"


@pytest.mark.parametrize(
    ("arguments", "status", "error"),
    [
        (["show", "no\nsuch"], 1, r"no\nsuch: No such file or directory"),
        (["diff", DATA.parent, DATA], 2, "record files lie deeper"),
        (["show", DATA.parent / "cli"], 1, "no saved_model.pb"),
        (["show", "-"], 1, "standard input: it is empty"),
        (["show", DATA / "expected.json"], 1, "it is not a GraphDef"),
        (["show", GRAPH, "-t", "SavedModel"], 1, "it fits GraphDef"),
        (["show", GRAPH, "-t", "Graphdef"], 2, "did you mean GraphDef?"),
        (["show"], 2, "required: FILE"),
        ([], 2, "required: COMMAND"),
        (["convert", DATA / "examples.tfrecord"], 1, "record file"),
        (["convert", GRAPH, "no/such/g.pb"], 1, "no/such/g.pb: No such file"),
        (["extract", DATA / "api_def.pb", "-", "-t", "ApiDef"], 1, "holds no tensors"),
        (["diff", GRAPH, "none"], 2, "none: No such file"),
        (["diff", GRAPH, DATA / "saved_model.pb"], 2, "is a GraphDef, but"),
        (["diff", "-", "-"], 2, "only one"),
        (["diff", GRAPH, GRAPH, "--rtol", "nan"], 2, "not a number from zero up"),
    ],
)
def test_an_error_is_one_line(arguments, status, error):
    done = run(*arguments)
    assert (done.status, done.out) == (status, "")
    assert done.err.startswith("tfnative: ") and done.err.count("\n") == 1
    assert error in done.err


def test_help_and_version():
    assert run("--version").out == f"tfnative {tfn.__version__}\n"
    for command in ("show", "convert", "diff", "extract", "config"):
        assert command in run("--help").out
        assert run(command, "--help").out.startswith(f"usage: tfnative {command}")


def test_config():
    assert run("config", "--include-dir", "--cmake-dir").out.split() == [
        str(tfn.get_include()),
        str(tfn.get_cmake_dir()),
    ]
    assert f"include-dir: {tfn.get_include()}" in run("config").rows


def test_a_closed_pipe_ends_it_quietly():
    command = [*COMMAND, "convert", GRAPH]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"node {\n"
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 128 + signal.SIGPIPE


def test_output_that_cannot_be_written():
    with open(GRAPH, "rb") as read_only:
        done = subprocess.run([*COMMAND, "show", GRAPH], stdout=read_only, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (
        1,
        b"tfnative: standard output: Bad file descriptor\n",
    )


def test_progress_shows_on_a_terminal_and_is_erased():
    with on_terminal("show", "-") as (process, read):
        assert b"reading standard input (" in read(until=b" s)")
        process.stdin.write(GRAPH.read_bytes())
        process.stdin.close()
        assert b"\r\x1b[KGraphDef, " in read()
    assert process.returncode == 0


def test_json_on_a_terminal_has_no_control_characters():
    node = tfn.NodeDef(name="\x1b\x9b\u202e\U000e0001é")
    with on_terminal("convert", "-", "-t", "NodeDef", "--json") as (process, read):
        process.stdin.write(tfn.serialize(node))
        process.stdin.close()
        shown = read().decode().rpartition("\x1b[K")[2].replace("\r\n", "")
    assert shown.isprintable() and "é" in shown
    assert json.loads(shown) == {"name": node.name()}


def test_binary_is_not_sent_to_a_terminal():
    with on_terminal("convert", GRAPH, "--to", "binary") as (process, read):
        assert b"not for a terminal" in read()
    assert process.returncode == 1
