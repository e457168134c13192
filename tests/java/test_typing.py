"""What a type checker makes of builder code."""

import subprocess
import sys

import pytest

from support import ROOT, needs_module

# With --strict, an ignore that is not needed is an error, so each marks a line that must fail.
PROGRAM = """
from typing_extensions import assert_type

import tfnative as tfn
from tfnative import java
from tfnative.java import ApiDef, AttrValue, DataType, RunCallableResponse, TensorProto, ValuesDef

tensor = TensorProto.newBuilder().setDtype(DataType.DT_FLOAT).addAllFloatVal([1.0]).build()
assert_type(tensor, TensorProto)
b = RunCallableResponse.newBuilder().addFetch(tensor).addFetch(0, tensor.toBuilder())
assert_type(b.mergeFrom(b"", 0, 0).mergeFrom(b.build()).clone(), RunCallableResponse.Builder)
assert_type(b.addFetchBuilder(0).setVersionNumber(1), TensorProto.Builder)
assert_type(b.getFetchBuilderList()[0].buildPartial(), TensorProto)
assert_type(b.getFetchOrBuilder(0), java.TensorProtoOrBuilder)
assert_type(RunCallableResponse.parser().parseFrom(b"").getFetchList().get(0), TensorProto)
assert_type(ApiDef.Arg.newBuilder().setName("x").build().getNameBytes().toStringUtf8(), str)
assert_type(ValuesDef.newBuilder().getExternalValuesOrDefault("k", None), str | None)
assert_type(AttrValue.getDefaultInstance().getValueCase(), AttrValue.ValueCase)
assert_type(java.serving.ModelSpec.newBuilder().getVersion(), java.google.protobuf.Int64Value)
tfn.set_numpy(b.getFetchBuilder(0), tfn.as_numpy(tensor))
tensor.toBuilder().setTensorContent(tensor.getTensorContent()).setDtypeValue(DataType.DT_HALF_VALUE)

b.addFetch(b)  # type: ignore[call-overload]
b.addFetch(tensor, 0)  # type: ignore[call-overload]
tensor.setVersionNumber(1)  # type: ignore[attr-defined]
tensor.toBuilder().setDtype(1)  # type: ignore[arg-type]
ValuesDef.newBuilder().getExternalValuesMap()["k"] = "v"  # type: ignore[index]
"""


@pytest.mark.no_asan("only mypy runs")
@needs_module("mypy")
def test_overloads_and_chains_have_their_types(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", tmp_path / "program.py"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
