"""Every stub file under tfnative/_typed, by name."""

from pathlib import Path

from tools.stubs import pointers
from tools.stubs.common import packages

TYPED_FOLDER = Path(__file__).parents[2] / "tfnative" / "_typed"


def stub_files() -> dict[str, str]:
    return {f"{pointers.stub_module(name)}.pyi": pointers.package_stub(name) for name in packages()}
