"""A record file's count and features, or an event file's tags."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import tfnative as tfn
from tfnative._cli import serving_files
from tfnative._cli.inputs import Folder, Source, record_type
from tfnative._cli.progress import progress
from tfnative._cli.tensors import shape_text
from tfnative._cli.terminal import Summary, byte_size, counted, table
from tfnative._files.candidates import type_name
from tfnative.records._features import KIND_NAMES, Feature, kind_of, list_form
from tfnative.records._folders import is_event_file
from tfnative.records._inference import SAMPLE_SIZE

TYPE_SAMPLE = 20
_VALUE_KINDS = {
    "simple_value": "scalars",
    "histo": "histograms",
    "image": "images",
    "audio": "audio",
}


def _records(source: Source) -> Iterator[bytes]:
    return tfn.records.read(source.record_files(), on_error="skip")


def _form(feature: Feature) -> Summary:
    form = list_form(feature)
    return {
        "dtype": KIND_NAMES[kind_of(form)],
        "shape": list(form.shape) if isinstance(form, tfn.records.Dense) else None,
        **({} if form is feature else {"feature_list": True}),
    }


def _features(source: Source) -> Summary:
    features = tfn.records.infer_features(source.record_files(), on_error="skip")
    return {name: _form(feature) for name, feature in features.items()}


def _kind(value: tfn.Summary.Value) -> str:
    found = (kind for name, kind in _VALUE_KINDS.items() if getattr(value, f"has_{name}")())
    return value.metadata().plugin_data().plugin_name() or next(found, "tensors")


def _tags(source: Source) -> Summary:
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


def _split(source: Source) -> tuple[Source, Source | None]:
    """A folder's data, and its event files if it has both."""
    if isinstance(source, Folder):
        events = [path for path in source.paths if is_event_file(str(path))]
        if data := [path for path in source.paths if not is_event_file(str(path))]:
            return Folder(source.name, data), Folder(source.name, events) if events else None
    return source, None


def _contents(whole: Source, cls: type[tfn.MessageLite] | None) -> Summary:
    source, events = _split(whole)
    cls = cls or record_type(list(itertools.islice(_records(source), TYPE_SAMPLE)))
    count = size = 0
    with progress(f"reading {source.name}", source.fraction_read):
        for record in _records(source):
            count += 1
            size += len(record)
    name = cls and type_name(cls._type_id)
    summary: Summary = {"type": name, "format": "records", "bytes": size, "records": count}
    if isinstance(source, Folder):
        summary["files"] = len(source.paths)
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
    """Gives a list, which has what was skipped once the block ends."""
    damage: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("default", tfn.records.SkippedRecordsWarning)
        yield damage
    # Each pass over the file meets the same damage.
    damage += dict.fromkeys(str(found.message) for found in caught)


def summarize(source: Source, cls: type[tfn.MessageLite] | None) -> Summary:
    """What can be read, and under "damage" what cannot."""
    with noting_damage() as damage:
        summary = _contents(source, cls)
    return summary | {"damage": damage}


def _shape(form: Summary) -> str:
    shape = "ragged" if form["shape"] is None else shape_text(form["shape"])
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
        lines += [""] * ("features" in summary) + _describe_tags(summary["tags"])
    return lines
