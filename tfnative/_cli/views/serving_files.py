"""TensorFlow Serving's model configs and warm-up requests."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

import tfnative as tfn
from tfnative._cli.terminal import Summary, table
from tfnative._cli.views import fields
from tfnative._tensors.dtypes import dtype_name
from tfnative._tensors.shapes import sizes_of, sizes_text
from tfnative._text.sizes import counted

_MOST_KINDS = 20


def _versions(policy: Any) -> str:
    if policy.has_specific():
        return ", ".join(map(str, policy.specific().versions()))
    return "all" if policy.has_all() else f"latest {policy.latest().num_versions() or 1}"


def summarize_config(config: Any) -> Summary:
    if not config.has_model_config_list():
        return fields.summarize_fields(config)
    models = [
        {
            "name": model.name(),
            "base_path": model.base_path(),
            "platform": model.model_platform(),
            "versions": _versions(model.model_version_policy()),
            "labels": dict(model.version_labels()),
        }
        for model in config.model_config_list().config()
    ]
    return {"models": models}


def describe_config(summary: Summary) -> list[str]:
    if "models" not in summary:
        return fields.describe_fields(summary)
    rows = [
        (
            *(model["name"], model["base_path"], model["platform"], model["versions"]),
            ", ".join(f"{label}={version}" for label, version in model["labels"].items()),
        )
        for model in summary["models"]
    ]
    header = ("model", "path", "platform", "versions", "labels")
    return table([header, *rows]) if rows else ["No models."]


def _request_of(log: Any) -> Summary:
    case = log.GetDescriptor().FindFieldByNumber(log.log_type_case())
    if case is None:
        return {"method": "", "model": "", "signature": "", "inputs": {}}
    request = getattr(log, case.name())().request()
    if log.has_predict_streamed_log():
        request = request[0] if request else tfn.serving.PredictRequest()
    inputs = request.inputs() if isinstance(request, tfn.serving.PredictRequest) else {}
    if log.has_multi_inference_log():
        request = request.tasks(0) if request.tasks_size() else tfn.serving.InferenceTask()
    return {
        "method": case.name().removesuffix("_log"),
        "model": request.model_spec().name(),
        "signature": request.model_spec().signature_name(),
        "inputs": {
            name: {"dtype": dtype_name(tensor.dtype()), "shape": sizes_of(tensor.tensor_shape())}
            for name, tensor in inputs.items()
        },
    }


def summarize_requests(logs: Iterable[Any]) -> Summary:
    """The first few kinds of request, each with its count."""
    counts: Counter[str] = Counter()
    for log in logs:
        kind = json.dumps(_request_of(log))
        counts[kind if kind in counts or len(counts) < _MOST_KINDS else ""] += 1
    others = counts.pop("", 0)
    requests = [json.loads(kind) | {"count": count} for kind, count in counts.items()]
    return {"requests": requests, "other_requests": others}


def describe_requests(summary: Summary) -> list[str]:
    rows = [
        (
            *(request["method"], request["model"], request["signature"], f"{request['count']:,}"),
            ", ".join(
                f"{name}: {tensor['dtype']} {sizes_text(tensor['shape'])}"
                for name, tensor in request["inputs"].items()
            ),
        )
        for request in summary["requests"]
    ]
    lines = table([("method", "model", "signature", "count", "inputs"), *rows], right={3})
    if others := summary["other_requests"]:
        lines.append(f"  and {counted(others, 'request')} of other kinds")
    return lines
