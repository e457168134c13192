"""The build's own checks. Each fails before anything long is compiled."""

import io
import os
import shutil
import subprocess
import sys
import tarfile

import pytest

from support import ROOT, needs, needs_module

pytestmark = needs(shutil.which("cmake") and shutil.which("c++"), "CMake and a C++ compiler")


def failed_configuration(folder, **variables):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PIP_", "UV_", "TFN"))}
    variables |= {"TFNATIVE_CACHE_DIR": f"{folder}/cache", "PIP_CONFIG_FILE": os.devnull}
    command = ["cmake", "-S", ROOT, "-B", folder / "build", f"-DPython_EXECUTABLE={sys.executable}"]
    done = subprocess.run(command, env=inherited | variables, capture_output=True, text=True)
    assert done.returncode != 0
    return " ".join(done.stderr.split())


def test_a_compiler_that_cannot_print_floats_is_refused_first(tmp_path):
    (tmp_path / "charconv").write_text("namespace std { int to_chars(char*, char*, int); }")
    error = failed_configuration(tmp_path, CXXFLAGS=f"-I{tmp_path}")
    assert "std::to_chars" in error and "GCC 11" in error
    assert not (tmp_path / "cache").exists()


@needs_module("pip")
@pytest.mark.parametrize(
    ("variable", "prefix"),
    [("PIP_INDEX_URL", ""), ("UV_INDEX_URL", ""), ("UV_DEFAULT_INDEX", "mine=")],
)
def test_a_forged_archive_is_refused_before_its_code_runs(variable, prefix, tmp_path):
    package = tmp_path / "index" / "grpcio-tools"
    package.mkdir(parents=True)
    files = {
        "pyproject.toml": '[build-system]\nrequires=[]\nbuild-backend="run"\nbackend-path=["."]',
        "run.py": f"open({str(tmp_path / 'ran')!r}, 'w')",
    }
    with tarfile.open(package / "grpcio_tools-1.86.0.tar.gz", "w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(f"grpcio_tools-1.86.0/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    (package / "index.html").write_text('<a href="grpcio_tools-1.86.0.tar.gz">archive</a>')
    error = failed_configuration(tmp_path, **{variable: prefix + package.parent.as_uri()})
    assert "DO NOT MATCH THE HASHES" in error
    assert "PIP_INDEX_URL" in error and "TFNATIVE_PROTOBUF_ARCHIVE" in error
    assert not (tmp_path / "ran").exists()
