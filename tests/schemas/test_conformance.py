"""Protobuf's own conformance suite, from recorded requests and the answers that they require."""

import base64
import json
import lzma
import math

import pytest
from google.protobuf import json_format, text_format

import tfnative as tfn
from support import ROOT, SHARED, needs_shared
from support.schemas import google_classes

pytestmark = [needs_shared, pytest.mark.upb]

SUITE = SHARED / "public" / "conformance"
CASE_COUNT = 5332


def read(case, cls):
    if case["input"] == "binary":
        return tfn.parse(base64.b64decode(case["payload"]), cls)
    if case["input"] == "text":
        return tfn.from_text(case["payload"], cls)
    ignores = case.get("ignore_unknown", False)
    return tfn.from_json(case["payload"], cls, ignore_unknown_fields=ignores)


def write(case, message):
    if case["output"] == "binary":
        return tfn.serialize(message)
    if case.get("print_unknown"):
        return str(message)
    printer = tfn.to_text if case["output"] == "text" else tfn.to_json
    return printer(message, discard_unknown=True)


def as_google_reads(case, output, cls):
    """Deterministic bytes, with one NaN for all."""
    message, pool = cls(), cls.DESCRIPTOR.file.pool
    if case["output"] == "text":
        by_number = case.get("print_unknown", False)
        text_format.Parse(output, message, allow_field_number=by_number, descriptor_pool=pool)
    elif case["output"] == "json":
        json_format.Parse(output, message, descriptor_pool=pool)
    else:
        message.MergeFromString(output)
    nans = [f.name for f, v in message.ListFields() if isinstance(v, float) and math.isnan(v)]
    message.MergeFrom(cls(**dict.fromkeys(nans, math.nan)))
    return message.SerializeToString(deterministic=True)


def passes(case, schema, google_class):
    try:
        output = write(case, read(case, schema.message_class(case["type"])))
    except tfn.DecodeError:
        return case.get("error") == "parse"
    except tfn.EncodeError:
        return case.get("error") == "serialize"
    if "json" in case:
        return json.loads(output) == case["json"]
    if not case.get("exact") and "message" in case:
        output = as_google_reads(case, output, google_class(case.get("compare_as", case["type"])))
    return "message" in case and output == base64.b64decode(case["message"])


def test_the_suite():
    descriptors = (SUITE / "test_messages.binpb").read_bytes()
    schema, google_class = tfn.schemas.load(descriptors), google_classes(descriptors)
    cases = list(
        map(json.loads, lzma.decompress((SUITE / "cases.jsonl.xz").read_bytes()).splitlines())
    )
    assert len(cases) == CASE_COUNT
    failed = [case["name"] for case in cases if not passes(case, schema, google_class)]
    assert failed == []
    assert f"all {CASE_COUNT:,} cases" in " ".join((ROOT / "docs" / "files.md").read_text().split())
