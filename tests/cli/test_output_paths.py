"""What an output's path means, in every function and command."""

import io
import subprocess
import sys

import numpy as np
import pytest

import tfnative as tfn
from support.command import COMMAND, run
from support.records import framed


@pytest.fixture
def model(tmp_path):
    node = {"name": "w", "op": "Const", "attr": {"value": {"tensor": np.arange(3.0)}}}
    tfn.save(tfn.GraphDef(node=[node]), tmp_path / "a.pb")
    return tmp_path / "a.pb"


@pytest.mark.parametrize("ending", ["/", "/."])
def test_a_path_that_ends_in_a_slash_is_a_folder(model, ending):
    output = f"{model.parent}/new{ending}"
    for write in lambda: tfn.save(tfn.GraphDef(), output), lambda: tfn.records.Writer(output):
        with pytest.raises(IsADirectoryError, match="a folder"):
            write()
    for command in "convert", "extract":
        done = run(command, model, output)
        assert done.status == 1 and "a folder" in done.err
    assert list(model.parent.iterdir()) == [model]


def appended_by(command, log):
    with open(log, "ab", buffering=0) as output:
        output.write(b"<")
        subprocess.run(command, stdout=output, check=True)
        output.write(b">")
    data = log.read_bytes()
    assert data[:1] + data[-1:] == b"<>"
    return data[1:-1]


@pytest.mark.linux
@pytest.mark.parametrize("stream", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"])
def test_standard_output_is_a_stream(model, stream, tmp_path):
    code = f"""import tfnative as tfn
print("first")
tfn.save(tfn.NodeDef(name="n"), "{stream}", format="binary")
with tfn.records.Writer("{stream}") as writer:
    writer.write(b"record")
"""
    written = appended_by([sys.executable, "-c", code], tmp_path / "1")
    assert written == b"first\n\n\1n" + framed(b"record")
    converted = appended_by([*COMMAND, "convert", model, stream, "--to", "binary"], tmp_path / "2")
    assert converted == model.read_bytes()
    archive = appended_by([*COMMAND, "extract", model, stream], tmp_path / "3")
    assert np.load(io.BytesIO(archive))["w"].tolist() == [0, 1, 2]


@pytest.mark.parametrize("name", ["b.pb", "b.pbtxt", "b"])
def test_extract_replaces_only_an_archive_of_arrays(model, name):
    (second := model.with_name(name)).write_bytes(model.read_bytes())
    done = run("extract", model, second)
    assert done.status == 1 and "not an .npz file" in done.err
    assert second.read_bytes() == model.read_bytes()
    second.unlink()
    assert [run("extract", model, second).status for _ in range(2)] == [0, 0]
