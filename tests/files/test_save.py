import errno
import gzip
import io
import os
import signal
import stat
import subprocess
import sys
import threading

import numpy as np
import pytest
from google.protobuf import json_format, text_format

import tfnative as tfn
from support import DATA, oracle, run_python

READERS = {
    "binary": lambda data, message: type(message).FromString(data),
    "text": text_format.Parse,
    "json": json_format.Parse,
}
UNKNOWN = b"\xf8\x01\x05"


def graph():
    return tfn.load(DATA / "cond_graph.pb")


def is_graph(data, form):
    cls = oracle.pb2("GraphDef")
    return READERS[form](data, cls()) == cls.FromString((DATA / "cond_graph.pb").read_bytes())


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize(
    ("name", "form"),
    [("g.pb", "binary"), ("g", "binary"), ("g.pbtxt", "text"), ("G.JSON", "json")],
)
def test_the_name_decides_the_format(name, form, compressed, tmp_path):
    path = tmp_path / (name + ".gz" * compressed)
    tfn.save(graph(), path)
    data = path.read_bytes()
    assert is_graph(gzip.decompress(data) if compressed else data, form)
    assert os.listdir(tmp_path) == [path.name]
    tfn.save(graph(), str(path))
    assert path.read_bytes() == data


@pytest.mark.parametrize("form", READERS)
def test_format_overrides_the_name(form, tmp_path):
    tfn.save(graph(), tmp_path / "g.json", format=form)
    assert is_graph((tmp_path / "g.json").read_bytes(), form)


def test_file_objects():
    class Trickle(io.BytesIO):
        def write(self, data):
            return super().write(data[:7])

    for file, form in [(io.BytesIO(), "binary"), (Trickle(), "binary"), (io.StringIO(), "text")]:
        tfn.save(graph(), file)
        assert is_graph(file.getvalue(), form)
    with pytest.raises(TypeError, match="binary mode"):
        tfn.save(graph(), io.StringIO(), format="binary")


def test_a_saved_model_goes_into_its_folder(tmp_path):
    model = tfn.load(DATA / "saved_model.pb")
    tfn.save(model, tmp_path)
    assert os.listdir(tmp_path) == ["saved_model.pb"]
    assert tfn.load(tmp_path) == model
    with pytest.raises(ValueError, match=r"saved_model\.pb is what is read"):
        tfn.save(model, tmp_path, format="text")
    with pytest.raises(IsADirectoryError):
        tfn.save(graph(), tmp_path)


@pytest.mark.parametrize("name", ["g.pbtxt", "g.json"])
def test_unknown_fields_are_not_dropped_silently(name, tmp_path):
    message = graph()
    message.mutable_node(0).mutable_attr()["dtype"].MergeFromString(UNKNOWN)
    with pytest.raises(
        tfn.EncodeError, match=r'field 31 \(in node\[0\].attr\["dtype"\]\).*discard'
    ):
        tfn.save(message, tmp_path / name)
    assert os.listdir(tmp_path) == []
    tfn.save(message, tmp_path / name, discard_unknown=True)
    assert tfn.load(tmp_path / name) == graph()
    tfn.save(message, tmp_path / "g.pb")
    assert tfn.load(tmp_path / "g.pb") == message


def test_unknown_fields_inside_an_any(tmp_path):
    packed = tfn.google.protobuf.Any(type_url="x/tensorflow.NodeDef", value=UNKNOWN)
    with pytest.raises(tfn.EncodeError, match="NodeDef has the unknown field 31"):
        tfn.save(packed, tmp_path / "any.json")
    tfn.save(packed, tmp_path / "any.pbtxt")
    assert tfn.load(tmp_path / "any.pbtxt", type(packed)) == packed


def test_a_link_is_followed_and_the_mode_kept(tmp_path):
    real, link = tmp_path / "real.pb", tmp_path / "link.pb"
    real.write_bytes(b"old")
    real.chmod(0o660)
    link.symlink_to(real)
    tfn.save(graph(), link)
    assert link.is_symlink() and is_graph(real.read_bytes(), "binary")
    assert stat.S_IMODE(real.stat().st_mode) == 0o660


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    received = []
    reader = threading.Thread(target=lambda: received.append(pipe.read_bytes()))
    reader.start()
    tfn.save(graph(), pipe)
    reader.join()
    assert pipe.is_fifo() and is_graph(received[0], "binary")


def test_an_error_names_the_target(tmp_path):
    with pytest.raises(FileNotFoundError) as raised:
        tfn.save(graph(), tmp_path / "no" / "g.pb")
    assert raised.value.filename == str(tmp_path / "no" / "g.pb")
    with pytest.raises(ValueError, match="format must be"):
        tfn.save(graph(), tmp_path / "g", format="yaml")
    with pytest.raises(TypeError, match="takes a message"):
        tfn.save(tmp_path / "g", graph())


# The limit on a file's size fails a write half way, as a full disk does, or kills the process.
SAVE_PAST_A_LIMIT = """
import resource, signal, sys
import tfnative as tfn
message, save = tfn.load(sys.argv[1]), tfn.save
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[3]))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
try:
    save(message, sys.argv[2])
except OSError as error:
    print(error.errno)
"""


def test_a_failed_write_leaves_the_old_file_alone(tmp_path):
    (path := tmp_path / "g.pb").write_bytes(b"old")
    assert int(run_python(SAVE_PAST_A_LIMIT, DATA / "graph.pb", path, "SIG_IGN")) == errno.EFBIG
    assert path.read_bytes() == b"old"
    assert os.listdir(tmp_path) == ["g.pb"]


def test_a_kill_leaves_the_old_file_alone(tmp_path):
    (path := tmp_path / "g.pb").write_bytes(b"old")
    command = [sys.executable, "-c", SAVE_PAST_A_LIMIT, DATA / "graph.pb", path, "SIG_DFL"]
    assert subprocess.run(command, check=False).returncode == -signal.SIGXFSZ
    assert path.read_bytes() == b"old" and len(os.listdir(tmp_path)) == 2
    tfn.save(graph(), path)
    assert os.listdir(tmp_path) == ["g.pb"]


def test_saving_over_a_mapped_file(tmp_path):
    path, values = tmp_path / "t.pb", np.arange(100_000)
    tfn.save(tfn.RunCallableResponse(fetch=[values]), path)
    response = tfn.load(path, mmap=True)
    view = tfn.as_numpy(response.fetch(0), copy=False)
    response.mutable_fetch().insert(0, tfn.TensorProto(dtype=tfn.DT_BOOL))
    tfn.save(response, path)
    np.testing.assert_array_equal(tfn.as_numpy(tfn.load(path).fetch(1)), values)
    tfn.save(tfn.RunCallableResponse(), path)
    del response
    np.testing.assert_array_equal(view, values)


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("form", READERS)
def test_a_name_that_says_nothing_keeps_the_file_s_format(form, compressed, tmp_path):
    tfn.save(tfn.GraphDef(node=[{"name": "old"}]), path := tmp_path / "g.config", format=form)
    if compressed:
        path.write_bytes(gzip.compress(path.read_bytes()))
    tfn.save(graph(), path)
    assert is_graph((gzip.decompress if compressed else bytes)(path.read_bytes()), form)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_text_stays_text_however_it_was_saved(encoding, tmp_path):
    (path := tmp_path / "pipeline.config").write_text("# Mine\r\nversion: 1\r\n", encoding)
    tfn.save(graph(), path)
    assert is_graph(path.read_bytes(), "text")


def test_a_name_that_says_nothing_does_not_replace_what_is_no_message(tmp_path):
    (path := tmp_path / "train").write_bytes(data := (DATA / "examples.tfrecord").read_bytes())
    with pytest.raises(ValueError, match=r"record file.*give `format`"):
        tfn.save(graph(), path)
    assert path.read_bytes() == data
