"""What the suites compare with, and the sample files."""

import importlib
import importlib.util
import os
import sys
from pathlib import Path
from typing import Any

DATA = Path(__file__).parents[1] / "tests" / "data"


def test_support(name: str) -> Any:
    sys.path.append(str(DATA.parent))
    return importlib.import_module(f"support.{name}")


def upb(name: str) -> Any:
    """The class of Google's Python protobuf for a message in the package `tensorflow`."""
    return test_support("oracle").pb2(name)


def optional(module: str) -> Any:
    """A peer that may not be installed: the module, or None after saying that its rows are out."""
    if importlib.util.find_spec(module) is None:
        print(f"{module} is not installed, so its rows are left out", file=sys.stderr)
        return None
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    return importlib.import_module(module)
