"""The same questions, put to tfnative.java and to real protobuf-java."""

import inspect
import os

import pytest

from support import oracle, protobuf_java
from support.java_calls import ERRORS, java_class
from support.java_sequences import CallSequence
from tfnative import java
from tfnative._schema import info as schema

pytestmark = protobuf_java.needs_java

TYPES = [
    *("RunCallableResponse", "ApiDef.Arg", "ValuesDef", "StepSequence"),
    *("AttrValue", "NodeDef", "ConfigProto"),
]
SEEDS = int(os.environ.get("TFNATIVE_JAVA_SEEDS", "40"))
MONITOR_METHODS = {"wait", "notify", "notifyAll"}
# `is` is a keyword.
RENAMED = {"is": "is_"}


@pytest.fixture(scope="module")
def transcripts():
    """By type, each sequence as rows of a call, our answer and Java's. One JVM serves them all."""
    recorded = []
    for name in TYPES:
        for seed in range(SEEDS):
            session = CallSequence(f"tensorflow.{name}", seed).run(steps=50)
            recorded.append((name, session.lines, session.answers))
    del session
    theirs = iter(protobuf_java.ask(line for _, lines, _ in recorded for line in lines))
    found = {name: [] for name in TYPES}
    for name, lines, answers in recorded:
        found[name].append([(*row, next(theirs)) for row in zip(lines, answers, strict=True)])
    return found


@pytest.mark.parametrize("name", TYPES)
def test_random_call_sequences_agree(transcripts, name):
    for seed, rows in enumerate(transcripts[name]):
        for step, (line, ours, theirs) in enumerate(rows):
            if ours not in ERRORS.get(theirs, {theirs}):
                before = "\n".join(f"{row[0]}  -> {row[2][:70]}" for row in rows[:step])
                pytest.fail(f"seed {seed}:\n{before}\n{line}\nours: {ours}\nJava: {theirs}", False)


def test_the_sequences_meet_every_kind_of_error(transcripts):
    answers = {row[2] for sequences in transcripts.values() for rows in sequences for row in rows}
    assert {answer for answer in answers if answer[0] == "!"} == set(ERRORS)


@pytest.fixture(scope="module")
def members():
    """By full name and kind, Java's public members as `name/arity`."""
    names = [*oracle.message_names(), *schema.enum_names()]
    found = {}
    for name, answer in zip(names, protobuf_java.ask(f"methods {n}" for n in names), strict=True):
        found[name] = {"builder": set(), "message": set(), "constant": set()}
        for kind, member in (token.split(":") for token in answer.split()):
            found[name][kind].add(member)
    return found


def method_names(cls):
    public = {name: getattr(cls, name) for name in dir(cls) if not name.startswith("_")}
    return {name for name, value in public.items() if inspect.isroutine(value)}


@pytest.mark.parametrize("kind", ["builder", "message"])
def test_every_type_has_exactly_javas_methods(members, kind):
    assert len(oracle.message_names()) == 359
    for name in oracle.message_names():
        cls = java_class(name).Builder if kind == "builder" else java_class(name)
        signatures = [member.split("/") for member in members[name][kind]]
        signatures = [
            (RENAMED.get(m, m), int(n)) for m, n in signatures if m not in MONITOR_METHODS
        ]
        assert method_names(cls) == {method for method, _ in signatures}, name
        instance = java_class(name).newBuilder() if kind == "builder" else cls.getDefaultInstance()
        for method, arity in signatures:
            inspect.signature(getattr(instance, method)).bind(*[None] * arity)


def test_every_type_and_enum_has_javas_constants(members):
    for name, found in members.items():
        for constant in found["constant"]:
            value = java_class(f"{name}.{constant}")
            assert isinstance(value, int | java.Parser), f"{name}.{constant}"
    assert "ValueCase.VALUE_NOT_SET" in members["tensorflow.AttrValue"]["constant"]
    assert (java.NodeDef.ATTR_FIELD_NUMBER, java.DataType.DT_INT32_VALUE) == (5, 3)
