"""An Example's features, and the fields of a message that has no view of its own."""

from __future__ import annotations

import itertools
from typing import Any

import tfnative as tfn
from tfnative._cli.terminal import Summary, table
from tfnative._cli.views import tensors
from tfnative._core import glue
from tfnative._inspect.values import read_value, value_text
from tfnative._schema.info import SINGULAR
from tfnative._text.sizes import counted


def _summarize_feature(feature: tfn.Feature) -> Summary:
    lists: dict[str, Any] = {
        "float32": feature.has_float_list() and feature.float_list().value(),
        "int64": feature.has_int64_list() and feature.int64_list().value(),
        "bytes": feature.has_bytes_list() and feature.bytes_list().value(),
    }
    dtype, values = next((item for item in lists.items() if item[1] is not False), (None, ()))
    first = list(itertools.islice(values, tensors.SHOWN))
    return {"dtype": dtype, "count": len(values), "first_values": tensors.shortened(first)}


def summarize_example(example: tfn.Example) -> Summary:
    features = example.features().feature()
    return {"features": {name: _summarize_feature(value) for name, value in features.items()}}


def describe_example(example: Summary) -> list[str]:
    rows = [
        (
            name,
            f["dtype"] or "",
            f"{f['count']:,}",
            tensors.values_text(f["first_values"], f["count"]),
        )
        for name, f in example["features"].items()
    ]
    return table([("feature", "dtype", "count", "first values"), *rows], right={2})


def summarize_fields(message: tfn.MessageLite) -> Summary:
    fields = {}
    for name, field in message._info.all_fields().items():
        if field.cardinality != SINGULAR:
            if size := glue.size(message, field.number):
                fields[name] = counted(size, "item")
        elif glue.has(message, field.number):
            fields[name] = value_text(read_value(message, field), field)
    return {"fields": fields}


def describe_fields(summary: Summary) -> list[str]:
    return table(list(summary["fields"].items())) or ["No field is set."]
