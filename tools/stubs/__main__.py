import importlib
import sys
from pathlib import Path


def main(folder: Path) -> None:
    # First, because a host's libprotobuf may need a newer C++ runtime than NumPy would load.
    importlib.import_module("_tfnative.binding")
    from tfnative._stubs import common, pointers
    from tools.stubs import java

    folder.mkdir(exist_ok=True)
    for api in pointers, java:
        for package in common.packages():
            stub = folder / f"{api.stub_module(package)}.pyi"
            stub.write_text(api.package_stub(package), encoding="utf-8")
    (folder / "__init__.pyi").write_text(f"{common.HEADER}\n", encoding="utf-8")


main(Path(sys.argv[1]))
