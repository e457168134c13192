import re
import subprocess
import sys

from support import ROOT, run_python

PROGRAM = """\
import numpy as np
import tfnative as tfn

response = tfn.parse(b"", tfn.RunCallableResponse)
device: str = response.mutable_metadata().mutable_step_stats().add_dev_stats().device()
dtype: tfn.DataType = response.fetch()[0].dtype()
argument: tfn.ApiDef.Arg = tfn.ApiDef_Arg(name="x")
tfn.serving.PredictRequest(inputs={"x": np.zeros(2)}).mutable_inputs()["x"].set_dtype(tfn.DT_HALF)
response.mutable_metdata()  # wrong
response.add_fetch().set_version_number("1")  # wrong
response.fetch().append(tfn.TensorProto())  # wrong
response.Swap(tfn.NodeDef())  # wrong
tfn.NodeDef(nmae="n")  # wrong
tfn.NodeDeff()  # wrong
"""


def test_mypy_catches_exactly_the_wrong_lines(tmp_path):
    (program := tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", str(program)]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False).stdout
    flagged = {int(line) for line in re.findall(r"program\.py:(\d+): error", output)}
    wrong = {n for n, line in enumerate(PROGRAM.splitlines(), 1) if line.endswith("# wrong")}
    assert flagged == wrong, output


def test_the_stubs_are_up_to_date():
    code = """
        import sys
        sys.path.append(sys.argv[1])
        from tools.stubs.files import TYPED_FOLDER, stub_files
        print([name for name, text in stub_files().items()
               if (TYPED_FOLDER / name).read_text() != text])
    """
    assert run_python(code, ROOT) == "[]\n", "run `python -m tools.stubs`"
