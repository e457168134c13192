"""Every stub file under tfnative/_typed, by name."""

from pathlib import Path

from tools.stubs import java, pointers
from tools.stubs.common import packages

TYPED_FOLDER = Path(__file__).parents[2] / "tfnative" / "_typed"


def stub_files() -> dict[str, str]:
    return {
        f"{api.stub_module(package)}.pyi": api.package_stub(package)
        for api in (pointers, java)
        for package in packages()
    }
