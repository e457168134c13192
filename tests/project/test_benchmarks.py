"""The benchmarks' `--publish`, on made-up results, and their choice of a peer. Nothing is timed."""

import importlib
import subprocess
import sys

import pytest

from support import ROOT, needs_module

pytestmark = [needs_module("matplotlib"), pytest.mark.no_asan("runs none of our native code")]

HEADER = (
    "| Work | tfnative | Peer | Ours / peer (spread) | Peak MiB, ours / peer |\n"
    "|---|--:|---|--:|--:|\n"
)
START = "# Performance\n\nThe method.\n\n## Results\n"
JOBS = (
    f"\n### Jobs\n\n{HEADER}"
    "| An old job | 1 µs | upb: 2 ms | 1/2,000 (1/2,100 to 1/1,900) | 0.0 / 1.0 |\n"
)
CALLS = (
    f"\n### Calls\n\n{HEADER}| An old call | 3 s | upb: 2 s | 1.50 (1.40 to 1.60) | 0.0 / 0.0 |\n"
)
END = "\n## Notes\n\nThe end.\n"
FIGURES = "| 2 ms | upb: 4 ms | 0.50 (0.40 to 0.60) | 1.0 / 3.0 |\n"


@pytest.fixture
def command(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path, str(ROOT)])
    return importlib.import_module("benchmarks.__main__")


@pytest.fixture
def page(tmp_path):
    (path := tmp_path / "performance.md").write_text(START + JOBS + CALLS + END)
    return path


@pytest.fixture
def publish(command, page, monkeypatch):
    """Runs the named suites. Each gives pairs of a work and a peer, or raises."""

    def result(work, peer):
        return command.Result(
            work=work,
            peer_name=peer,
            floor_name="one copy",
            at_most=0.1,
            ours=0.002,
            peer=0.004,
            floor=0.001,
            ratios=[0.4, 0.5, 0.6],
            our_peak=2**20,
            peer_peak=3 * 2**20,
            peak_at_most=1.0,
        )

    def run(*options, **outcomes):
        def run_suite(name, only):
            if isinstance(outcomes[name], BaseException):
                raise outcomes[name]
            return [result(*pair) for pair in outcomes[name]]

        titles = {"jobs": "Jobs", "added": "Added", "calls": "Calls"}
        monkeypatch.setattr(command, "suite_titles", lambda: titles)
        monkeypatch.setattr(command, "run_suite", run_suite)
        monkeypatch.setattr(sys, "argv", ["", *outcomes, "--publish", str(page), *options])
        command.main()

    return run


def test_only_the_comparisons_of_the_suites_that_ran_are_replaced(publish, page):
    publish(
        calls=[
            ("A new call (target: flat memory)", "upb"),
            ("Growth", "tfnative, a tenth of the input"),
            ("An epoch", "`batches`, in order"),
        ],
        added=[("More", "upb")],
        jobs=[("Growth", "tfnative, 1 KiB")],
    )
    added = f"\n### Added\n\n{HEADER}| More {FIGURES}"
    calls = f"\n### Calls\n\n{HEADER}| A new call {FIGURES}"
    assert page.read_text() == START + JOBS + added + calls + END
    chart = page.with_suffix(".svg").read_text()
    assert "An old job, beside upb" in chart
    assert "A new call, beside upb" in chart
    assert "An old call" not in chart


def test_a_suite_that_fails_keeps_its_table_and_the_others_go_on(publish, page):
    with pytest.raises(SystemExit, match="these suites failed: jobs"):
        publish(jobs=AssertionError("different answers"), calls=[("New", "upb")])
    assert page.read_text() == f"{START}{JOBS}\n### Calls\n\n{HEADER}| New {FIGURES}{END}"


def test_an_interrupt_keeps_the_suites_that_ended(publish, page):
    with pytest.raises(KeyboardInterrupt):
        publish(jobs=[("New", "upb")], calls=KeyboardInterrupt())
    assert page.read_text() == f"{START}\n### Jobs\n\n{HEADER}| New {FIGURES}{CALLS}{END}"
    assert "New, beside upb" in page.with_suffix(".svg").read_text()


@pytest.mark.parametrize(
    ("text", "options", "reason"),
    [
        ("# Another page\n", [], "has no heading '## Results'"),
        (START + JOBS + "\nA remark.\n", [], "would lose this line"),
        (START + JOBS, ["--only", "job"], "not allowed with"),
    ],
)
def test_a_mistake_is_refused_before_the_run(publish, page, capsys, text, options, reason):
    page.write_text(text)
    with pytest.raises(SystemExit):
        publish(*options, jobs=[("New", "upb")])
    printed = capsys.readouterr()
    assert reason in printed.err
    assert (printed.out, page.read_text()) == ("", text)


@pytest.mark.parametrize(("cell", "ratio"), [("1/2,000", 0.0005), ("1.50", 1.5)])
def test_a_published_ratio_is_read_back(command, cell, ratio):
    row = f"| `a[i:j]` | 1 s | upb: a peer: 2 s | {cell} (0.40 to 0.60) | 0.0 / 0.0 |"
    assert command.report.read_published_row(row) == ("`a[i:j]`", "upb: a peer", ratio)


def test_each_table_of_the_manual_belongs_to_a_suite(command):
    path = ROOT / "docs" / "performance.md"
    titles = list(command.suite_titles().values())
    command.Page(path, titles)
    shown = [line[4:] for line in path.read_text().splitlines() if line.startswith("### ")]
    assert shown
    assert shown == [title for title in titles if title in shown]


@pytest.mark.linux
@pytest.mark.compiler
@pytest.mark.usefixtures("command")
def test_the_peer_is_not_linked_with_a_cross_builds_libprotobuf(tmp_path, monkeypatch):
    monkeypatch.setenv("TFNATIVE_CACHE_DIR", str(tmp_path))
    (tmp_path / "source-1" / "third_party").mkdir(parents=True)
    made = tmp_path / "made.o"
    subprocess.run(["c++", "-c", "-x", "c++", "/dev/null", "-o", made], check=True)
    native = made.read_bytes()
    # Bytes 18 and 19 name the processor, and 243 is RISC-V. The smallest archive is preferred.
    objects = {
        "native": native + bytes(64),
        "foreign": native[:18] + bytes([243, 0]) + native[20:],
        "mach-o": bytes.fromhex("cffaedfe0c000001"),
    }
    for name, contents in objects.items():
        made.write_bytes(contents)
        (folder := tmp_path / f"runtime-{name}").mkdir()
        subprocess.run(["ar", "rcS", folder / "libruntime.a", made], check=True)
    flags = importlib.import_module("benchmarks.suites.schemas").bundled_protobuf_flags()
    assert flags[-1] == str(tmp_path / "runtime-native" / "libruntime.a")
