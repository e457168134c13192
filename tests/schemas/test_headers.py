"""`tfnative headers`: typed C++ classes for a schema of one's own."""

import errno
import os
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2

from support.command import run
from support.cpp import STRICT, compile_cpp, needs_compiler, run_program
from support.schemas import google_classes, protoc

HERE = Path(__file__).parent / "headers"
PLAIN_FRAME = 'syntax = "proto3"; package cam; message Frame { int32 id = 1; }'


def headers_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


@needs_compiler
@pytest.mark.compiler
def test_a_program_with_no_python_writes_what_google_reads(tmp_path):
    sources = "cam/frame.proto", "odd_names.proto"
    done = run("headers", *(HERE / name for name in sources), tmp_path / "out", "-I", HERE)
    assert (done.status, done.err) == (0, "")
    assert headers_in(tmp_path / "out") == [
        "cam/frame.hpp",
        "google/protobuf/timestamp.hpp",
        "odd_names.hpp",
        "shared/box.hpp",
    ]
    # A second command's copy of a header is the same header.
    assert run("headers", HERE / "shared/box.proto", tmp_path / "again", "-I", HERE).status == 0
    program = compile_cpp(HERE / "use.cc", tmp_path / "use", f"-I{tmp_path}", *STRICT)
    ran = run_program(program)
    assert ran.returncode == 0, ran.stderr

    protoc(HERE, "--include_imports", f"-o{tmp_path}/set", sources[0])
    cls = google_classes((tmp_path / "set").read_bytes())("cam.Frame")
    expected = cls(name="front", jpeg=b"\xff\xd8!", tiles=[b"a", b"b" * 600], side="REAR", level=3)
    expected.image.float_val.append(2)
    expected.taken.seconds = 7
    expected.boxes.add(label="cat", corners=[1, 2])
    expected.by_id[-4].label = "dog"
    expected.flags.update({True: 1.5, False: 2.5})
    expected.small.update({-number: number % 2 == 0 for number in range(20)})
    expected.names[2**63] = "far"
    assert cls.FromString(ran.stdout) == expected


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("message M { repeated int32 x = 1; int32 x_size = 2; }", "M.x and M.x_size would both be"),
        ("message A { message B {} } message A_B {}", "would both be `A_B`"),
    ],
)
def test_names_that_cpp_would_confuse_are_refused(body, words, tmp_path):
    (tmp_path / "a.proto").write_text(f'syntax = "proto3"; {body}')
    done = run("headers", tmp_path / "a.proto", tmp_path / "out")
    assert done.status == 1 and words in done.err and not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["../up.proto", "/top.proto", 'a"b.proto', "a\nb.proto"])
def test_a_file_s_name_cannot_leave_the_folder_or_an_include(name, tmp_path):
    file = {"name": name, "message_type": [{"name": "M"}]}
    (tmp_path / "set").write_bytes(
        descriptor_pb2.FileDescriptorSet(file=[file]).SerializeToString()
    )
    done = run("headers", tmp_path / "set", tmp_path / "out")
    assert done.status == 1 and headers_in(tmp_path) == ["set"]


def test_it_replaces_only_its_own_output(tmp_path):
    (source := tmp_path / "frame.proto").write_text(PLAIN_FRAME)
    (header := tmp_path / "frame.hpp").write_text("// mine\n")
    assert "is not a file that `tfnative headers` wrote" in run("headers", source, tmp_path).err
    assert header.read_text() == "// mine\n"
    assert run("headers", source, tmp_path, "--force").status == 0
    first = header.read_text()
    source.write_bytes(b"\xef\xbb\xbf" + PLAIN_FRAME.replace("; ", ";\r\n").encode())
    assert run("headers", source, tmp_path).status == 0 and header.read_text() == first
    for folder in source, tmp_path / "new.hpp", tmp_path / "second.proto", "-":
        assert "is not a folder" in run("headers", source, folder).err
    assert headers_in(tmp_path) == ["frame.hpp", "frame.proto"]


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_no_header_appears_unless_all_are_whole(failure, tmp_path, monkeypatch):
    outcomes = iter([None, failure])

    def fsync(descriptor):
        if error := next(outcomes):
            raise error

    monkeypatch.setattr(os, "fsync", fsync)
    done = run("headers", HERE / "cam/frame.proto", tmp_path, "-I", HERE)
    assert done.status != 0 and headers_in(tmp_path) == []
