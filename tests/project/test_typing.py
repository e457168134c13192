import re
import subprocess
import sys
from pathlib import Path

import _tfnative
import pytest

from support import ROOT

PROGRAM = """\
import numpy as np
import tfnative as tfn

response = tfn.parse(b"", tfn.RunCallableResponse)
device: str = response.mutable_metadata().mutable_step_stats().add_dev_stats().device()
dtype: tfn.DataType = response.fetch()[0].dtype()
argument: tfn.ApiDef.Arg = tfn.ApiDef_Arg(name="x")
tfn.serving.PredictRequest(inputs={"x": np.zeros(2)}).mutable_inputs()["x"].set_dtype(tfn.DT_HALF)
tensor = response.mutable_fetch(np.int64(0))
tensor.add_float_val(np.float32(1))
tensor.set_int_val(np.int8(0), np.uint8(1))
tensor.mutable_float_val().append(np.float32(1))
tensor.add_bool_val(np.bool_(True))
tensor.mutable_int_val()[np.int64(0)] = np.int32(1)
tfn.AttrValue(f=np.float32(1)), tfn.AttrValue(type=np.int32(1)), tfn.AttrValue(tensor=np.int8(1))
tfn.java.Int64List.newBuilder().addValue(np.int64(1)).getValue(np.int64(0))
tfn.DeviceStepStats().mutable_thread_names()[np.uint32(1)] = "main"
tfn.google.protobuf.Any().PackFrom(tensor), tfn.allocate(tensor, (2, 3), tfn.DT_FLOAT)
tensor.add_int_val(np.float32(1))  # wrong
response.mutable_metdata()  # wrong
response.add_fetch().set_version_number("1")  # wrong
response.fetch().append(tfn.TensorProto())  # wrong
response.Swap(tfn.NodeDef())  # wrong
tfn.NodeDef(nmae="n")  # wrong
tfn.NodeDeff()  # wrong
"""

COLUMNS = """\
import numpy as np
import tfnative as tfn
from tfnative import records

dense = next(records.batches("file", {"x": records.Dense("int64")}, batch_size=2))
ragged = records.parse_examples([b""], {"x": records.Ragged("int64")})
either = next(records.batches("file", batch_size=2))["x"]
dense["x"].mean(), ragged["x"][1:].padded().mean(), ragged["x"][0].mean(), either.tolist()
forms = {"x": records.Dense("int64"), "y": records.Ragged("bytes")}
dataset = records.Dataset("file", forms)
dataset[np.arange(2)]["x"].tolist(), dataset[0]["x"] + 1, len(tfn.column(tfn.GraphDef(), "node.op"))
loss: float = records.runs("logs")["train"]["loss"].values.mean()
events, raw = records.Dataset("file", tfn.Event), records.Dataset("file", cls=bytes)
events[0].step() + events[1:][0].step(), raw[0].hex()
events[0].stp()  # wrong
dense["x"].row_splits  # wrong
ragged["x"].mean()  # wrong
either.row_splits  # wrong
dataset[1:]["x"].shap  # wrong
dataset["x"]  # wrong
tfn.column(tfn.GraphDef(), "node.op").upper()  # wrong
"""

BOUNDARY = """\
from tfnative._core import Owner, abi, ffi, lib, own

message = own(Owner, lib.tfn_new, 0, 0)
lib.tfn_clear_field(message._handle, 1)
lib.tfn_type_describe(0, info := ffi.new("tfn_type_info*"))
count: int = info.field_count + abi.TFN_CONST
lib.tfn_clear_feild(message._handle, 1)  # wrong
lib.tfn_clear_field(message._handle)  # wrong
lib.tfn_clear_field(1, message._handle)  # wrong
lib.tfn_clear_field(message, 1)  # wrong
lib.tfn_type_find("tensorflow.NodeDef")  # wrong
lib.tfn_type_describe(0, ffi.new("tfn_field_info*"))  # wrong
lib.tfn_clear(lib.tfn_new(0, 0))  # wrong
lib.tfn_size(message._handle, 1)  # wrong
own(Owner, lib.tfn_new, 0)  # wrong
own(Owner, lib.tfn_type_count)  # wrong
info.field_cuont  # wrong
abi.TFN_CONTS  # wrong
"""


HABITS = re.findall(r"```py\n(.*?)```", (ROOT / "docs" / "porting.md").read_text(), re.DOTALL)[0]
TEXTS = {
    "a user's program": PROGRAM,
    "columns": COLUMNS,
    "calls to lib": BOUNDARY,
    "_pb2 habits": HABITS,
}


@pytest.mark.no_asan("only mypy runs")
@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_mypy_catches_exactly_the_wrong_lines(text, tmp_path):
    (program := tmp_path / "program.py").write_text(text)
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", str(program)]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False).stdout
    flagged = {int(line) for line in re.findall(r"program\.py:(\d+): error", output)}
    wrong = {n for n, line in enumerate(text.splitlines(), 1) if "# wrong" in line}
    assert flagged == wrong, output
    assert all(code in output for code in re.findall(r"# wrong.*(\[.*\])", text)), output


@pytest.mark.no_asan("a sanitizer build writes no stubs")
def test_the_build_writes_stubs_like_the_sample():
    sample = Path(__file__).with_name("tensorflow_core.pyi")
    assert (Path(*_tfnative.__path__) / "typed" / sample.name).read_text() == sample.read_text()
