from support import DATA, ROOT, run_python


def test_the_main_job():
    code = (ROOT / "examples" / "edit_response.py").read_text()
    output = run_python(code, DATA / "run_callable_response.pb")
    assert "points into the file's bytes: True" in output
    assert "fetch=<11 items>" in output
    assert output.endswith("that pointer is stale\n")
