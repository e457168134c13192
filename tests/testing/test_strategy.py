"""The Hypothesis strategy for messages."""

import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

import tfnative as tfn
from support import oracle, run_python
from tfnative.testing import messages


def test_every_type_gives_messages_that_google_s_protobuf_reads():
    filled = set()
    for name in oracle.message_names():

        @settings(max_examples=3)
        @given(name=st.just(name), message=messages(tfn.message_class(name), max_depth=1))
        def check(name, message):
            theirs = oracle.pb2(name).FromString(tfn.serialize(message))
            assert type(message).FromString(theirs.SerializeToString()) == message
            if theirs.ListFields():
                filled.add(name)

        check()
    assert len(filled) > len(oracle.message_names()) * 0.5


def test_it_finds_a_planted_fault_and_shrinks_it():
    def lossy_copy(features):
        copied = tfn.Features(features)
        for feature in copied.mutable_feature().values():
            feature.clear_float_list()
        return copied

    found = find(messages(tfn.Features), lambda features: lossy_copy(features) != features)
    assert found == tfn.Features(feature={"": {"float_list": {}}})


@settings(max_examples=30, suppress_health_check=[])
@given(messages(tfn.MetaGraphDef))
def test_a_large_type_passes_the_health_checks(message):
    assert tfn.parse(tfn.serialize(message), tfn.MetaGraphDef) == message


@settings(max_examples=30)
@given(messages(tfn.FullTypeDef, max_depth=1, i=st.integers(1, 5)))
def test_depth_and_given_fields_are_kept_to(message):
    assert 1 <= message.i() <= 5
    assert all(child.args_size() == 0 for child in message.args())


def test_no_draw_builds_hypothesis_s_tables(tmp_path, monkeypatch):
    """Those call some function for each of Unicode's million characters."""
    monkeypatch.setenv("HYPOTHESIS_STORAGE_DIRECTORY", str(tmp_path))
    code = """
        import cProfile, pstats, tfnative as tfn
        from hypothesis import given, settings, strategies as st

        def draws(strategy):
            return settings(max_examples=10, derandomize=True)(given(strategy)(lambda _: None))

        draws(st.integers())()
        test = draws(tfn.testing.messages(tfn.NodeDef, max_depth=0))
        with cProfile.Profile() as profile:
            test()
        print(max(calls for _, calls, *_ in pstats.Stats(profile).stats.values()))
    """
    assert int(run_python(code)) < 500_000


def test_java_messages():
    found = find(messages(tfn.java.NodeDef), lambda node: node.getInputCount() == 2)
    assert list(found.getInputList()) == ["", ""]


def test_bad_arguments_are_named():
    with pytest.raises(TypeError, match="takes a message class"):
        messages(tfn.NodeDef())
    with pytest.raises(TypeError, match="no field named 'nme'"):
        messages(tfn.NodeDef, nme=st.text())
    with pytest.raises(ValueError, match="max_depth"):
        messages(tfn.NodeDef, max_depth=-1)
