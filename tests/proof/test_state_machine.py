"""Random calls, some of them interrupted or refused memory, agree with a plain Python model."""

import os

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from support import long_run, oracle
from support.faults import run_refusing
from support.model import TYPES
from support.rules import RULES, new_arena, new_message
from support.world import World

pytestmark = pytest.mark.state_machine

EXAMPLES = int(os.environ.get("TFNATIVE_EXAMPLES", "25"))
TAPES = st.binary(min_size=long_run.TAPE_BYTES, max_size=long_run.TAPE_BYTES)


class Ownership(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.world = World().__enter__()
        self.failure = None
        self.world.step(new_arena, b"")
        for index in range(len(TYPES)):
            self.world.step(new_message, bytes([index, index]))

    @rule(call=st.sampled_from(RULES), tape=TAPES)
    def step(self, call, tape):
        self.failure = AssertionError
        self.world.step(call, tape)
        self.failure = None

    def teardown(self):
        self.world.__exit__(self.failure)


def test_hypothesis_finds_no_disagreement():
    options = settings(max_examples=EXAMPLES, stateful_step_count=150)
    run_state_machine_as_test(Ownership, settings=options)


def test_seeded_run_reaches_every_rule_and_refusal():
    outcomes = long_run.run(10_000)
    succeeded = {name for name, outcome in outcomes if outcome == "done"}
    assert {call.__name__ for call in RULES} - succeeded == {"parse_broken_bytes"}
    assert {outcome for _, outcome in outcomes} == {
        *("done", "skipped", "StalePointerError", "ReadOnlyError", "OwnershipError"),
        *("BufferError", "IndexError", "KeyError", "DecodeError", "TensorError"),
        *("ValueError", "EncodeError", "interrupted", "interrupted when done"),
    }


@pytest.mark.linux
def test_seeded_run_with_refused_memory(refuser):
    summary = run_refusing(refuser, "long_run", 20_000)
    assert "'MemoryError'" in summary and "'lost for want of memory'" in summary


@pytest.mark.linux
@pytest.mark.parametrize("types", ["as_loaded", "as_extended"])
def test_seeded_run_on_loaded_types(refuser, types):
    summary = run_refusing(refuser, types, "long_run", 20_000)
    assert "'MemoryError'" in summary and "'interrupted'" in summary


def test_the_model_has_the_schema_s_fields():
    for name, fields in TYPES.items():
        descriptor = oracle.pb2(name.replace("_", ".")).DESCRIPTOR
        for field in fields:
            real = descriptor.fields_by_name[field.name]
            assert (real.number, bool(real.containing_oneof)) == (field.number, field.in_oneof)
