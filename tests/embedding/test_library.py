"""The library and headers that the package ships."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

import tfnative as tfn
from support import PLAIN, needs
from tfnative._core.install_dirs import build_settings

HERE = Path(__file__).parent
pytestmark = needs(all(map(shutil.which, ["cc", "c++", "nm"])), "a compiler and binutils")


@pytest.mark.linux
def test_the_exported_symbols_are_the_promised_ones():
    library = Path(build_settings()["lib-dir"], "libtfnative.so")
    command = ["nm", "--dynamic", "--defined-only", "--extern-only", library]
    listing = subprocess.check_output(command, text=True, env=PLAIN)
    exported = {line.split()[-1] for line in listing.splitlines()}
    promised = set((HERE / "exported_symbols.txt").read_text().split())
    assert {name for name in exported if not name.startswith("tfn_private_")} == promised
    header = "".join(path.read_text() for path in Path(tfn.get_include(), "tfnative").glob("*.h"))
    assert (
        set(re.findall(r"^TFN_(?:API|SLOW|OFTEN) [^(]*?(\w+)\(", header, re.MULTILINE)) == promised
    )


@pytest.mark.parametrize(
    ("compiler", "standard", "source"), [("cc", "c99", "from_c.c"), ("c++", "c++17", "from_cpp.cc")]
)
def test_a_consumer_builds_and_runs(compiler, standard, source, tmp_path):
    settings = build_settings()
    flags = shlex.split(f"-Wall -Wextra -Wpedantic -Werror {settings['cflags']} {settings['libs']}")
    program = tmp_path / "consumer"
    command = [compiler, f"-std={standard}", HERE / "consumer" / source, "-o", program, *flags]
    subprocess.run(command, check=True, env=PLAIN)
    subprocess.run([program], check=True)


def test_the_cmake_package_is_there():
    assert Path(tfn.get_cmake_dir(), "tfnative-config.cmake").is_file()
