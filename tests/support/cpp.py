"""Compiling C++ against the library under test."""

import os
import shlex
import shutil
import subprocess

from support import needs
from tfnative._core.paths import build_settings

needs_compiler = needs(all(map(shutil.which, ["c++", "addr2line"])), "a compiler and binutils")
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"]
# Under scripts/with-asan, the program is built with the sanitizer, and the compiler runs without.
UNDER_ASAN = "libasan" in os.environ.get("LD_PRELOAD", "")
PLAIN = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}


def compile_cpp(source, output, *flags, linked=True):
    settings = build_settings()
    ours = shlex.split(f"{settings['cflags']} {settings['libs']}") * linked
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    command = [*compiler, "-std=c++17", "-pthread", source, "-o", output, *flags, *ours]
    command += ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"] * UNDER_ASAN
    done = subprocess.run(command, capture_output=True, text=True, check=False, env=PLAIN)
    assert done.returncode == 0, done.stderr[:6000]
    return output


def run_program(*command, **options):
    return subprocess.run(command, capture_output=True, timeout=120, check=False, **options)


def line_marked(source, marker):
    lines = source.read_text().splitlines()
    return next(
        n for n, line in enumerate(lines, 1) if line.endswith((f"// {marker}", f"# {marker}"))
    )
