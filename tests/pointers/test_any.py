import pytest
from google.protobuf import any_pb2

import tfnative as tfn
from support.oracle import pb2

pytestmark = pytest.mark.pointer_api

Any = tfn.google.protobuf.Any
FIELDS = {"signature_def": {"a": {"method_name": "predict"}}}


@pytest.mark.parametrize("prefix", [(), ("example.org",), ("example.org/",), ("",)])
def test_packing_agrees_with_upb(prefix):
    Ours, Theirs = tfn.serving.SignatureDefMap, pb2("serving.SignatureDefMap")
    ours, theirs = Any(type_url="old", value=b"old"), any_pb2.Any()
    assert ours.PackFrom(Ours(**FIELDS), *prefix) is True
    theirs.Pack(Theirs(**FIELDS), *prefix)
    assert tfn.serialize(ours) == theirs.SerializeToString()
    target = Ours(signature_def={"replaced": {}})
    assert ours.UnpackTo(target) is True
    assert target == Ours(**FIELDS)
    assert ours.Is(Ours) and ours.Is(target) and ours.Is(tfn.java.serving.SignatureDefMap)


def test_an_any_inside_its_own_contents():
    info = tfn.MetaGraphDef.MetaInfoDef(tags=["serve"]).New(tfn.Arena())
    info.add_tags("serve")
    info.mutable_any_info().PackFrom(info)
    info.any_info().UnpackTo(info)
    assert info == tfn.MetaGraphDef.MetaInfoDef(tags=["serve"], any_info={})


@pytest.mark.parametrize(
    "url", ["", "tensorflow.NodeDef", "a/tensorflow.OpDef", "a/x.tensorflow.NodeDef"]
)
def test_another_type_is_not_unpacked(url):
    box, target = Any(type_url=url), tfn.NodeDef(name="kept")
    assert not box.Is(tfn.NodeDef)
    with pytest.raises(tfn.DecodeError, match=r"not a tensorflow\.NodeDef"):
        box.UnpackTo(target)
    assert target.name() == "kept"


def test_misuse_changes_nothing():
    box, target = Any(type_url="/tensorflow.NodeDef", value=b"\x0a\x05a"), tfn.NodeDef(name="kept")
    with pytest.raises(tfn.DecodeError, match="truncated"):
        box.UnpackTo(target)
    for call in box.PackFrom, box.UnpackTo:
        with pytest.raises(TypeError, match="takes a message"):
            call(tfn.NodeDef)
    with pytest.raises(tfn.ReadOnlyError):
        Any.default_instance().PackFrom(target)
    assert (target.name(), box.value()) == ("kept", b"\x0a\x05a")
