"""What both directions of Arrow share. pyarrow is optional, and imported on first use."""

from __future__ import annotations

from typing import Any

from tfnative._core.importing import import_late

# In a field's metadata. Without it, a feature list of single values looks like a ragged feature.
FEATURE_LIST_MARK = b"tfnative.feature_list"


def pyarrow(module: str = "") -> Any:
    try:
        return import_late(f"pyarrow.{module}" if module else "pyarrow")
    except ModuleNotFoundError as error:
        if not str(error.name).startswith("pyarrow"):
            raise
        reason = "Arrow and Parquet need the pyarrow package, which the `arrow` extra installs"
        raise ModuleNotFoundError(reason, name="pyarrow") from None
