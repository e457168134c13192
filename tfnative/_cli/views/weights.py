"""The variables of a SavedModel or a checkpoint."""

from __future__ import annotations

import tfnative as tfn
from tfnative._cli.terminal import Summary, reason_for, table
from tfnative._tensors.dtypes import dtype_name
from tfnative._tensors.shapes import sizes_text
from tfnative._text.sizes import byte_size, counted
from tfnative.checkpoints import Checkpoint

_MOST_SHOWN = 200


def summarize(weights: Checkpoint) -> Summary:
    variables: list[Summary] = []
    for key, name in weights.names().items():
        dtype, shape, size = weights.info(key)
        variables.append(
            {
                "key": key,
                "name": name,
                "dtype": dtype_name(dtype),
                "shape": list(shape),
                "bytes": size,
            }
        )
    faults = []
    try:
        weights.check_files()
    except (OSError, tfn.DecodeError) as error:
        faults.append(reason_for(error))
    total = sum(variable["bytes"] for variable in variables)
    return {
        "variables": variables,
        "variable_bytes": total,
        **({"damage": faults} if faults else {}),
    }


def describe(summary: Summary) -> list[str]:
    variables = summary["variables"]
    rows = [
        (
            v["dtype"],
            sizes_text(v["shape"]),
            byte_size(v["bytes"]),
            v["name"],
            "" if v["key"] == v["name"] else v["key"],
        )
        for v in variables[:_MOST_SHOWN]
    ]
    lines = [
        f"{counted(len(variables), 'variable')}, {byte_size(summary['variable_bytes'])}",
        *table(rows, right=[2]),
    ]
    if more := len(variables) - len(rows):
        lines.append(f"  ... and {more:,} more; --json lists them all")
    return lines
