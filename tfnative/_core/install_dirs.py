"""Where the C and C++ parts of the package are, for building against them."""

import importlib.util
from pathlib import Path


def _compiled_package() -> Path:
    spec = importlib.util.find_spec("_tfnative")
    assert spec is not None and spec.origin is not None  # importing tfnative has loaded it
    return Path(spec.origin).parent


def get_include() -> str:
    """The folder to add to the include path, for `tfnative/tfnative.h` and `tfnative.hpp`."""
    return str(_compiled_package() / "include")


def get_cmake_dir() -> str:
    """The folder to give CMake as `tfnative_DIR`, for `find_package(tfnative)`."""
    return str(_compiled_package() / "lib" / "cmake" / "tfnative")


def build_settings() -> dict[str, str]:
    """What `tfnative config` prints, by the name of its option."""
    libraries = _compiled_package() / "lib"
    return {
        "cmake-dir": get_cmake_dir(),
        "include-dir": get_include(),
        "lib-dir": str(libraries),
        "cflags": f"-I{get_include()}",
        "libs": f"-L{libraries} -Wl,-rpath,{libraries} -ltfnative",
        "gdb-script": str(libraries / "libtfnative.so-gdb.py"),
    }
