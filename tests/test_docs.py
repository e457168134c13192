"""The examples in the README and the docs run, and their links lead somewhere."""

import doctest
import re
import shutil

import pytest

from support import DATA, ROOT, needs_module, run_python
from support.cpp import STRICT, compile_cpp, needs_compiler, run_program

BLOCK = re.compile(r"^```(python|pycon)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[needs_module("pyarrow")] * (page.stem == "columns"))
        for page in PAGES
        if BLOCK.search(page.read_text())
    ],
)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(DATA, tmp_path / "tests" / "data")
    monkeypatch.chdir(tmp_path)
    text = page.read_text()
    names = {"__name__": "example"}
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for block in BLOCK.finditer(text):
        line = text.count("\n", 0, block.start(2))
        if block[1] == "python":
            exec(compile("\n" * line + block[2], str(page), "exec"), names)
        else:
            test = doctest.DocTestParser().get_doctest(block[2], {}, page.name, str(page), line)
            test.globs = names
            assert runner.run(test, clear_globs=False).failed == 0
    names.clear()


@needs_compiler
@pytest.mark.compiler
def test_the_readme_s_cpp_lists_a_graph_s_nodes(tmp_path):
    (source,) = re.findall(r"(?s)```cpp\n(.*?)```", (ROOT / "README.md").read_text())
    (tmp_path / "main.cc").write_text(source)
    program = compile_cpp(tmp_path / "main.cc", tmp_path / "main", *STRICT)
    done = run_program(program, cwd=ROOT, text=True)
    assert (done.returncode, len(done.stdout.splitlines())) == (0, 1087), done.stderr


def anchors_of(page):
    prose = re.sub(r"(?s)```.*?```", "", page.read_text())
    headings = re.findall(r"(?m)^#+ (.*)", prose)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / (path or page.name)
    # The reference's anchors are generated, so only the site's build can check them.
    if anchor and target.suffix == ".md" and "reference" not in path:
        return target.exists() and anchor in anchors_of(target)
    return target.exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    links = re.findall(r"\]\((?!https?:)([^)]+)", prose)
    assert [link for link in links if not leads_somewhere(page, link)] == []


@pytest.mark.parametrize(
    "block",
    [
        pytest.param(0, marks=[needs_module("torch"), pytest.mark.ecosystem]),
        pytest.param(1, marks=list(map(needs_module, ["pyarrow", "pandas", "polars", "duckdb"]))),
    ],
)
def test_examples_with_optional_packages_run(block, tmp_path):
    code = re.findall(r"```py\n(.*?)```", (ROOT / "docs" / "datasets.md").read_text(), re.DOTALL)
    before = f"""
import os
from tfnative import records
os.chdir({str(tmp_path)!r})
with records.Writer("train.tfrecord") as writer:
    writer.write_batch({{"label": [3, 1, 4]}})
dataset = records.Dataset("train.tfrecord")
"""
    results = [
        '[*next(iter(rows))["label"], *next(iter(faster))["label"]]',
        '[*frame["label"]] * 2',
    ]
    printed = run_python(f"{before}{code[block]}print(sorted(map(int, {results[block]})))")
    assert printed == "[1, 1, 3, 3, 4, 4]\n"


@pytest.mark.parametrize(
    ("page", "start"),
    [
        pytest.param("files.md", "tfn.save(", marks=needs_module("fsspec")),
        pytest.param("datasets.md", "records.to_parquet(", marks=needs_module("pyarrow")),
    ],
)
def test_examples_that_check_themselves_run(page, start, tmp_path):
    blocks = re.findall(r"```py\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    (code,) = (block for block in blocks if block.startswith(start) and "assert" in block)
    before = f"""
import os, shutil
import tfnative as tfn
from tfnative import records
os.chdir({str(tmp_path)!r})
graph = tfn.load({str(DATA / "graph.pb")!r})
shutil.copy({str(DATA / "examples.tfrecord")!r}, "train.tfrecord")
"""
    assert run_python(f"{before}{code}print('done')") == "done\n"
