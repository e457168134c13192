"""The build's own checks. Each fails before anything long is compiled."""

import io
import os
import shutil
import subprocess
import sys
import tarfile

import pytest

from support import ROOT, needs, needs_module

pytestmark = [
    needs(shutil.which("cmake") and shutil.which("c++"), "CMake and a C++ compiler"),
    pytest.mark.compiler,
    pytest.mark.no_asan("only the build's tools run"),
]


def failed_configuration(folder, *options, **variables):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PIP_", "UV_", "TFN"))}
    variables |= {"TFNATIVE_CACHE_DIR": f"{folder}/cache", "PIP_CONFIG_FILE": os.devnull}
    command = ["cmake", "-S", ROOT, "-B", folder / "build", f"-DPython_EXECUTABLE={sys.executable}"]
    command += options
    done = subprocess.run(command, env=inherited | variables, capture_output=True, text=True)
    assert done.returncode != 0
    return " ".join(done.stderr.split())


def test_a_compiler_that_cannot_print_floats_is_refused_first(tmp_path):
    (tmp_path / "charconv").write_text("namespace std { int to_chars(char*, char*, int); }")
    error = failed_configuration(tmp_path, CXXFLAGS=f"-I{tmp_path}")
    assert "std::to_chars" in error and "GCC 11" in error
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize(
    ("system", "words"), [("FreeBSD", "this system is FreeBSD."), ("Windows", "Use WSL.")]
)
def test_another_system_is_refused_first(system, words, tmp_path):
    error = failed_configuration(tmp_path, f"-DCMAKE_SYSTEM_NAME={system}")
    assert "only on Linux and macOS" in error and words in error
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize(
    "flags",
    ["-U__SIZEOF_POINTER__ -D__SIZEOF_POINTER__=4", "-U__BYTE_ORDER__ -D__BYTE_ORDER__=4321"],
)
def test_another_kind_of_processor_is_refused_first(flags, tmp_path):
    assert "not a 64-bit, little-endian" in failed_configuration(tmp_path, CXXFLAGS=flags)
    assert not (tmp_path / "cache").exists()


def test_another_c_library_is_refused_first(tmp_path):
    (tmp_path / "gnu").mkdir()
    (tmp_path / "gnu" / "libc-version.h").write_text("#error musl has no such header")
    assert "is not glibc" in failed_configuration(tmp_path, CXXFLAGS=f"-I{tmp_path}")
    assert not (tmp_path / "cache").exists()


def test_another_python_is_refused_first(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.implementation.name = 'pypy'")
    error = failed_configuration(tmp_path, "-DTFNATIVE_PYTHON=ON", PYTHONPATH=str(tmp_path))
    assert "needs CPython" in error and "is pypy" in error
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


PATCH = """Why it is needed.

--- a/a.cc
+++ b/a.cc
@@ -1,2 +1,2 @@
 int a[1]; // "\\n" ${x}
-int b;
+int b = 1;
"""


@pytest.mark.parametrize(("copies", "is_applied"), [(1, True), (0, False), (2, False)])
def test_a_patch_applies_only_where_it_fits_once(copies, is_applied, tmp_path):
    text = "// first\n" + 'int a[1]; // "\\n" ${x}\nint b;\n' * copies
    (tmp_path / "a.cc").write_text(text)
    (tmp_path / "a.patch").write_text(PATCH)
    (tmp_path / "apply.cmake").write_text(
        "cmake_minimum_required(VERSION 3.21)\n"
        f'include("{ROOT}/native/cmake/patches.cmake")\ntfn_apply_patch(a.patch "{tmp_path}")'
    )
    command = ["cmake", "-P", "apply.cmake"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode == 0, "does not fit" not in done.stderr) == (is_applied, is_applied)
    assert (tmp_path / "a.cc").read_text() == (text.replace("b;", "b = 1;") if is_applied else text)
