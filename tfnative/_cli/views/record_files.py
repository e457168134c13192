"""A record file's count and features, or an event file's tags."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import tfnative as tfn
from tfnative._cli.inputs import Input
from tfnative._cli.progress import progress
from tfnative._cli.terminal import Summary, table
from tfnative._cli.views import serving_files
from tfnative._files.binary_type import record_type
from tfnative._files.candidates import type_name
from tfnative._io.record_folders import is_event_file
from tfnative._tensors.shapes import sizes_text
from tfnative._text.sizes import byte_size, counted

SAMPLE_SIZE = 1000
_VALUE_KINDS = {
    "simple_value": "scalars",
    "histo": "histograms",
    "image": "images",
    "audio": "audio",
}


class RecordSet(NamedTuple):
    name: str
    record_files: Callable[[], list[Any]]
    fraction_read: Callable[[], float] | None = None


def _records(source: RecordSet) -> Iterator[bytes]:
    return tfn.records.read(source.record_files(), on_error="skip")


def _form(feature: Any) -> Summary:
    form = feature.step if isinstance(feature, tfn.records.FeatureList) else feature
    return {
        "dtype": "bytes" if form.dtype.kind == "O" else form.dtype.name,
        "shape": list(form.shape) if isinstance(form, tfn.records.Dense) else None,
        **({} if form is feature else {"feature_list": True}),
    }


def _features(source: RecordSet) -> Summary:
    features = tfn.records.infer_features(source.record_files(), limit=SAMPLE_SIZE, on_error="skip")
    return {name: _form(feature) for name, feature in features.items()}


def _kind(value: tfn.Summary.Value) -> str:
    found = (kind for name, kind in _VALUE_KINDS.items() if getattr(value, f"has_{name}")())
    return value.metadata().plugin_data().plugin_name() or next(found, "tensors")


def _tags(source: RecordSet) -> Summary:
    tags: dict[str, Summary] = {}
    with progress(f"reading the tags of {source.name}", source.fraction_read):
        for event in tfn.records.read(source.record_files(), tfn.Event, on_error="skip"):
            for value in event.summary().value():
                name = value.tag() or value.node_name()
                if name not in tags:  # only a tag's first value need have its metadata
                    tags[name] = {"kind": _kind(value), "count": 0, "first_step": event.step()}
                tags[name]["count"] += 1
                tags[name]["last_step"] = event.step()
        for name, series in tfn.records.scalars(source.record_files(), on_error="skip").items():
            if name in tags and len(series.values):
                tags[name] |= {"kind": "scalars", "last_value": float(series.values[-1])}
    return dict(sorted(tags.items()))


def _split(whole: Input) -> tuple[RecordSet, RecordSet | None]:
    """A folder's data, and its event files if it has both."""
    if whole.found.is_folder:
        events = list(filter(is_event_file, whole.record_files()))
        if data := [path for path in whole.record_files() if not is_event_file(path)]:
            return RecordSet(whole.name, data.copy), RecordSet(
                whole.name, events.copy
            ) if events else None
    return RecordSet(whole.name, whole.record_files, whole.fraction_read), None


def _contents(whole: Input, cls: type[tfn.MessageLite] | None) -> Summary:
    source, events = _split(whole)
    if cls is not None:  # the reader judges each file's first records
        for file in source.record_files():
            next(tfn.records.read(file, cls, on_error="skip"), None)
    cls = cls or record_type(_records(source))
    count = size = 0
    with progress(f"reading {source.name}", source.fraction_read):
        for record in _records(source):
            count += 1
            size += len(record)
    name = cls and type_name(cls._type_id)
    summary: Summary = {"type": name, "format": "records", "bytes": size, "records": count}
    if whole.fraction_read is None:
        summary["files"] = len(source.record_files())
    if cls is tfn.Example:
        try:
            summary["features"] = _features(source)
        except tfn.RecordError as error:
            warnings.warn(tfn.records.SkippedRecordsWarning(str(error)), stacklevel=1)
    elif cls is tfn.SequenceExample:
        with suppress(tfn.RecordError):  # a feature and a feature list may well share a name
            summary["features"] = _features(source)
    if cls is not None and cls._info.key == "tensorflow.serving.PredictionLog":
        summary |= serving_files.summarize_requests(
            tfn.records.read(source.record_files(), cls, on_error="skip")
        )
    if events or cls is tfn.Event:
        summary["tags"] = _tags(events or source)
    return summary


@contextmanager
def noting_damage() -> Iterator[list[str]]:
    """Give a list that says what was skipped, once the block ends."""
    damage: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("default", tfn.records.SkippedRecordsWarning)
        yield damage
    # Each pass over the file meets the same damage.
    damage += dict.fromkeys(str(found.message) for found in caught)


def summarize(source: Input, cls: type[tfn.MessageLite] | None) -> Summary:
    """Summarize the records that can be read, and list under "damage" those that cannot."""
    with noting_damage() as damage:
        summary = _contents(source, cls)
    return summary | {"damage": damage}


def _shape(form: Summary) -> str:
    shape = "ragged" if form["shape"] is None else sizes_text(form["shape"])
    return f"steps of {shape}" if "feature_list" in form else shape


def _describe_features(summary: Summary) -> list[str]:
    rows = [(name, form["dtype"], _shape(form)) for name, form in summary["features"].items()]
    lines = table([("feature", "dtype", "shape"), *rows])
    if summary["records"] > SAMPLE_SIZE:
        lines += ["", f"The features are those of the first {SAMPLE_SIZE:,} records."]
    return lines


def _describe_tags(tags: Summary) -> list[str]:
    rows = [
        (
            *(name, tag["kind"], f"{tag['count']:,}", f"{tag['first_step']} to {tag['last_step']}"),
            f"{tag['last_value']:.6g}" if "last_value" in tag else "",
        )
        for name, tag in tags.items()
    ]
    header = ("tag", "kind", "count", "steps", "last value")
    return table([header, *rows], right={2}) if rows else ["No tags."]


def describe(summary: Summary) -> list[str]:
    kind = "Event file" if summary["type"] == "Event" else "Record file"
    if "files" in summary:
        kind = counted(summary["files"], kind.lower())
    records = counted(summary["records"], f"{summary['type'] or ''} record".lstrip())
    lines = [f"{kind}, {records}, {byte_size(summary['bytes'])}"]
    if "features" in summary:
        lines += _describe_features(summary)
    if "requests" in summary:
        lines += serving_files.describe_requests(summary)
    if "tags" in summary:
        lines += ([""] if "features" in summary else []) + _describe_tags(summary["tags"])
    return lines
