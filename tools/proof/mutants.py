"""Show that the state machine notices when an ownership rule is taken out of the library.

    python -m tools.proof.mutants BUILD

BUILD is an address-sanitizer build. Each rule is cut from a copy of its source file, which is
linked into a copy of the build.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from tools.proof.build import ROOT, Build, output_of, replaced

STEPS = 10_000


class Mutant(NamedTuple):
    rule: str
    file: str
    before: str
    after: str


MUTANTS = [
    Mutant(
        "pointers to a freed or reused child go stale",
        "ownership/edit.cc",
        "void Edit::Commit() {",
        "void Edit::Commit() { ending_.clear();",
    ),
    Mutant(
        "a view pins its field",
        "ownership/view.cc",
        "void View::Hold(Node& node, const Place& place) {",
        "void View::Hold(Node& node, const Place& place) { if (!node.stale()) return;",
    ),
    Mutant(
        "a child that has an owner cannot be given away",
        "messages/child.cc",
        "  const Node& child = Readable(handle);",
        "  const Node& child = Readable(handle);"
        " if (child.field != nullptr && child.type == field.child) return Writable(handle);",
    ),
    Mutant(
        "a copy never shares a payload that can change",
        "ownership/copy.cc",
        "  if (source.tree().has_writers) CopyMutablePayloads(*source.type, *copy);",
        "",
    ),
]


def build_mutant(build: Build, mutant: Mutant, site: Path) -> None:
    original = ROOT / "native" / "src" / mutant.file
    text = original.read_text()
    if text.count(mutant.before) != 1:
        sys.exit(f"{mutant.file} must have `{mutant.before}` once: update {__file__}")
    source, compiled = site / original.name, site / "mutant.o"
    source.write_text(text.replace(mutant.before, mutant.after))
    compile_it, link = build.compile_command(original), build.link_command()
    old = output_of(compile_it)
    changes = {str(original): str(source), old: str(compiled), f"{old}.d": f"{compiled}.d"}
    build.run([*replaced(compile_it, changes), "-w"])
    build.run(replaced(link, {**changes, output_of(link): f"{site}/_tfnative/lib/libtfnative.so"}))


def complaint(build: Path) -> str | None:
    """What the state machine says against the library in a build folder."""
    done = subprocess.run(
        [
            ROOT / "scripts" / "with-asan",
            build,
            sys.executable,
            "-m",
            "support.long_run",
            str(STEPS),
        ],
        cwd=ROOT / "tests",
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode == 0:
        return None
    for line in done.stderr.splitlines():
        if line.startswith(("AssertionError: seed", "SUMMARY: AddressSanitizer")):
            return line
    sys.exit(f"the state machine did not run:\n{done.stderr}")


def main(folder: str) -> None:
    build = Build(folder)
    if found := complaint(build.folder):
        sys.exit(f"the unchanged library fails: {found}")
    missed = []
    for mutant in MUTANTS:
        with tempfile.TemporaryDirectory() as temporary:
            site = Path(shutil.copytree(build.folder / "site", Path(temporary) / "site"))
            build_mutant(build, mutant, site)
            found = complaint(site.parent)
        print(f'Without "{mutant.rule}":\n  {found or "NOT NOTICED"}', flush=True)
        if not found:
            missed.append(mutant.rule)
    if missed:
        sys.exit(f"not noticed: {missed}")


if __name__ == "__main__":
    main(*sys.argv[1:])
