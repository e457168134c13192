"""Over generated schemas, columns from bytes are what parsing gives, or the same refusal."""

import os
import random
from collections import Counter

import numpy as np
import pytest

import tfnative as tfn
from support import needs_module
from support.random_messages import is_map
from support.random_schemas import (
    HEADS,
    TYPE_COUNT,
    NoCounterpartError,
    expected_row,
    fields_of,
    name_of,
    odd_wire,
    plain_rows,
    random_paths,
    random_schema,
    same,
)
from support.random_wire import damaged, lasting_words, outcome
from support.schemas import compiled, google_classes, load_text
from tfnative._columns.arrow import ArrowBuilder

pytestmark = needs_module("pyarrow")
# More seeds give a longer run.
SEEDS = range(int(os.environ.get("TFNATIVE_SCHEMA_SEEDS", "3")))


@pytest.fixture(scope="module", params=[(one, seed) for one in HEADS for seed in SEEDS], ids=str)
def types(request):
    text = random_schema(random.Random(str(request.param)), request.param[0])
    ours, theirs = load_text(text).message_class, google_classes(compiled(text))
    return [(ours(f"random.M{index}"), theirs(f"random.M{index}")) for index in range(TYPE_COUNT)]


def draw_records(choices, descriptor, count):
    for _ in range(count):
        data = odd_wire(choices, descriptor, 3, choices.choice([0, 0, 0.03, 0.2]))
        yield damaged(choices, data) if choices.random() < 0.15 else data


def by_parsing(data, ours, theirs, paths, discard_unknown):
    """A row, or the type of error and its words."""
    try:
        parsed = tfn.parse(data, ours)
    except tfn.DecodeError as error:
        return tfn.DecodeError, lasting_words(error)
    try:
        tfn.to_text(parsed, discard_unknown=discard_unknown)
    except tfn.EncodeError:
        return tfn.EncodeError, "has the unknown field"
    message = theirs.FromString(tfn.serialize(parsed))
    message.DiscardUnknownFields()
    try:
        return expected_row(message, paths)
    except NoCounterpartError:
        return tfn.EncodeError, ""


def test_rows_and_refusals_are_those_of_parsing(types):
    choices, outcomes = random.Random(0), Counter()
    for ours, theirs in types * 4:
        paths = random_paths(choices, theirs.DESCRIPTOR) if choices.random() < 0.6 else [[]]
        columns, discard = (
            [".".join(path) for path in paths if path] or None,
            choices.random() < 0.4,
        )
        builder, wanted = ArrowBuilder(ours, columns, discard), []
        for data in draw_records(choices, theirs.DESCRIPTOR, 60):
            expected = by_parsing(data, ours, theirs, paths, discard)
            done, error = builder.append(data, np.array([0, len(data)]))
            outcomes[type(error)] += 1
            if isinstance(expected, dict):
                assert (done, error) == (1, None), (data, columns)
                wanted.append((data, expected))
            else:
                assert (done, type(error)) == (0, expected[0]), (data, columns, error)
                assert expected[1] in str(error)
        # So each refused record has left nothing in the rows around it.
        for row, (data, expected) in zip(plain_rows(builder.finish()), wanted, strict=True):
            assert same(row, expected), (data, columns, row, expected)
    assert outcomes[type(None)] > 500 and min(outcomes.values()) > 10 and len(outcomes) == 3


def test_one_column_is_that_of_parsing(types):
    choices, filled = random.Random(1), 0
    for ours, theirs in types * 30:
        names, inner = [], theirs.DESCRIPTOR
        while inner:
            field = choices.choice(fields_of(inner))
            name, inner = name_of(field), field.message_type
            if is_map(field):
                key, value = inner.fields
                one = {key.CPPTYPE_STRING: "a", key.CPPTYPE_BOOL: "true"}.get(key.cpp_type, "1")
                name += choices.choice([".key", ".value", f"[{one}]"])
                inner = None if name.endswith(".key") else value.message_type
            elif field.is_repeated:
                name += choices.choice(["", "", "", "[0]", "[-2]"])
            names.append(name)
        path = ".".join(names)
        for data in draw_records(choices, theirs.DESCRIPTOR, 15):
            found = outcome(lambda: tfn.column(data, path, ours))  # noqa: B023
            assert found == outcome(lambda: tfn.column(tfn.parse(data, ours), path)), (data, path)  # noqa: B023
            filled += not isinstance(found[1], str) and any(found[1])
    assert filled > 100


@pytest.mark.upb
def test_rows_are_those_of_google_s_own_parser(types):
    choices, compared = random.Random(2), 0
    for ours, theirs in types:
        drawn = (odd_wire(choices, theirs.DESCRIPTOR, 3, 0) for _ in range(100))
        records = [
            data for data in drawn if isinstance(by_parsing(data, ours, theirs, [[]], False), dict)
        ]
        wanted = [expected_row(theirs.FromString(data)) for data in records]
        assert same(plain_rows(tfn.to_arrow(records, ours)), wanted)
        compared += len(records)
    assert compared > 300
