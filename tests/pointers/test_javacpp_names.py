"""Every member on JavaCPP's page for RunCallableResponse exists, on every message type."""

import re

import pytest

import tfnative as tfn
from support import SHARED, needs_shared, oracle

pytestmark = pytest.mark.pointer_api

OWN_MEMBERS = {
    *("kFetchFieldNumber", "kMetadataFieldNumber", "fetch", "fetch_size", "clear_fetch"),
    *("mutable_fetch", "add_fetch", "metadata", "clear_metadata", "mutable_metadata"),
    *("release_metadata", "set_allocated_metadata", "unsafe_arena_set_allocated_metadata"),
    "unsafe_arena_release_metadata",
}


def listed_names():
    page = (SHARED / "reference" / "javacpp-RunCallableResponse.txt").read_text()
    names = set(re.findall(r"\bpublic\b[^(\n]*?(\w+)\(", page))
    names |= set(re.findall(r"^public static final int (\w+)", page, re.MULTILINE))
    for inherited in re.findall(r"^[\w.]+(?:, [\w.]+)+$", page, re.MULTILINE):
        names |= {name.removeprefix("Pointer.") for name in inherited.split(", ")}
    return names - {"RunCallableResponse"}


@needs_shared
def test_every_type_has_every_member():
    names = listed_names()
    samples = {"CustomDeallocator", "kParseWithAliasing", "AppendPartialToString", "zero", "Swap"}
    assert names >= samples | OWN_MEMBERS
    assert len(names) > 125
    assert [name for name in names if not hasattr(tfn.RunCallableResponse, name)] == []
    for type_name in oracle.message_names():
        cls = tfn.message_class(type_name)
        assert [name for name in names - OWN_MEMBERS if not hasattr(cls, name)] == [], type_name


def test_inherited_members_work_on_every_type():
    for type_name in oracle.message_names():
        cls = tfn.message_class(type_name)
        with cls(2) as array:
            assert array.getPointer(1).address() - array.address() == cls.sizeof()
            assert array.ParseFromCodedStream(tfn.CodedInputStream(b"\xf8\x7f\x01"))
            assert array.SerializeWithCachedSizesToArray(target := bytearray(3)).nbytes == 0
            assert target == b"\xf8\x7f\x01"
            assert cls.GetDescriptor().full_name() == type_name
            assert cls.GetReflection().ListFields(array) == []


def test_constants_are_both_fields_and_methods():
    cls = tfn.RunCallableResponse
    fields = oracle.pb2("RunCallableResponse").DESCRIPTOR.fields_by_name
    assert cls.kFetchFieldNumber == cls.kFetchFieldNumber() == fields["fetch"].number
    assert cls.kIndexInFileMessages() == cls.kIndexInFileMessages


def test_small_members():
    cls = tfn.NodeDef
    cls.InitAsDefaultInstance()
    cls.interruptDeallocatorThread()
    assert cls.internal_default_instance().equals(cls.default_instance())
    assert cls().InitializationErrorString() == ""
    assert cls().GetMaybeArenaPointer() is None
    with tfn.Arena() as arena:
        node = cls().New(arena)
        assert tfn.Arena(node.GetMaybeArenaPointer()) == arena
        node.CheckTypeAndMergeFrom(cls(name="x"))
        assert node.name() == "x"
