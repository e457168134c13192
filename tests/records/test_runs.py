"""`runs`, and `show` on a log folder."""

import json
import math
import os
import shutil
import subprocess

import numpy as np
import pytest

import tfnative as tfn
from support import needs_module, run_python
from support.command import COMMAND, run
from support.records import EXAMPLES, file_of, sequence_example
from tfnative.records import Writer, runs


def log(folder, name="events.out.tfevents.1.host", **series):
    folder.mkdir(parents=True, exist_ok=True)
    with Writer(folder / name) as writer:
        writer.write(tfn.Event(file_version="brain.Event:2"))
        for tag, values in series.items():
            for step, value in enumerate(values):
                summary = {"value": [{"tag": tag, "simple_value": value}]}
                writer.write(tfn.Event(step=step, summary=summary))
    return folder / name


def values(found):
    return {
        name: {tag: one.values.tolist() for tag, one in scalars.items()}
        for name, scalars in found.items()
    }


@pytest.fixture
def logs(tmp_path):
    log(tmp_path / "train", loss=range(7, -1, -1), rate=[0.5, 0.5])
    log(tmp_path / "validation", loss=[9, math.nan, 8])
    return tmp_path


def test_runs_are_kept_apart(logs):
    log(logs, top=[1])
    log(logs / "train", "events.out.tfevents.2.host", rate=[0.25])
    log(logs / "sweep [1]" / "a", x=[2])
    found = values(runs(logs))
    assert list(found) == [".", "sweep [1]/a", "train", "validation"]
    assert found["train"] == {"loss": [7, 6, 5, 4, 3, 2, 1, 0], "rate": [0.5, 0.5, 0.25]}
    assert (found["."], found["sweep [1]/a"]) == ({"top": [1]}, {"x": [2]})


def test_stray_files_change_nothing(logs):
    expected = str(values(runs(logs)))
    shutil.copytree(logs / "train", logs / ".ipynb_checkpoints")
    (logs / "train" / "plugins").mkdir()
    shutil.copy(EXAMPLES, logs / "train" / "plugins")
    shutil.copy(EXAMPLES, logs / "train")
    (logs / "train" / "._events.out.tfevents.1.host").write_bytes(b"\0\5\26\7")
    (logs / "train" / "events.out.tfevents.1.host:Zone.Identifier").write_text("[ZoneTransfer]")
    (logs / "train" / "loop").symlink_to(logs)
    assert str(values(runs(f"{logs}/"))) == expected


def test_a_linked_run_is_followed(logs):
    (logs / "best").symlink_to(logs / "train")
    assert list(runs(logs)) == ["best", "train", "validation"]


def test_a_folder_with_no_runs(tmp_path):
    with pytest.raises(FileNotFoundError, match="No event file"):
        runs(tmp_path)
    with pytest.raises(FileNotFoundError, match="absent"):
        runs(tmp_path / "absent")


def test_a_run_that_is_still_being_written(logs):
    path = log(logs / "live", x=[1, 2])
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises(tfn.RecordError, match="cut off"):
        runs(logs)
    with pytest.warns(tfn.records.SkippedRecordsWarning):
        assert values(runs(logs, on_error="skip"))["live"] == {"x": [1]}
    done = run("show", logs)
    assert (done.status, done.err.count("cut off")) == (1, 1)
    assert "live x 1 0 to 0 1 ▁" in done.rows


@pytest.mark.ecosystem
@needs_module("torch")
@needs_module("tensorboard")
def test_it_agrees_with_tensorboard(tmp_path):
    code = """
        import json, sys
        sys.modules["tensorflow"] = None
        from torch.utils.tensorboard import SummaryWriter
        from tensorboard.backend.event_processing.event_multiplexer import EventMultiplexer

        with SummaryWriter(sys.argv[1]) as writer:
            for step in range(5):
                writer.add_scalar("rate", step / 3, step)
                writer.add_scalars("loss", {"train": 1 / (step + 1), "validation": step}, step)
        found = EventMultiplexer().AddRunsFromDirectory(sys.argv[1]).Reload()
        print(json.dumps({
            run: {tag: [one.value for one in found.Scalars(run, tag)] for tag in tags["scalars"]}
            for run, tags in found.Runs().items()
        }))
    """
    expected = json.loads(run_python(code, tmp_path))
    assert len(expected) == 3
    assert values(runs(tmp_path)) == expected


def test_show_draws_each_scalar(logs):
    log(logs / "warm\x1b[2J")
    assert run("show", logs).rows == [
        "Log folder, 3 runs",
        "run scalar count steps last value trend",
        "train loss 8 0 to 7 0 █▇▆▅▄▃▂▁",
        "rate 2 0 to 1 0.5 ▁▁",
        "validation loss 3 0 to 2 8 █!▁",
        "warm\\x1b[2J (none)",
    ]
    assert run("show", logs, "--json").json["runs"]["validation"]["loss"] == {
        "count": 3,
        "first_step": 0,
        "last_step": 2,
        "last_value": 8,
        "trend": [9, "NaN", 8],
    }


def test_a_long_series_is_still_a_small_line(tmp_path):
    log(tmp_path / "run", flat=[0.1] * 1000, up=range(1000))
    flat, up = (row.split()[-1] for row in run("show", tmp_path).rows[2:])
    assert flat == "▁" * 24
    assert (len(up), up[0], up[-1], up) == (24, "▁", "█", "".join(sorted(up)))


def test_a_terminal_without_blocks_gets_ascii(logs):
    plain = {**os.environ, "PYTHONIOENCODING": "latin-1"}
    shown = subprocess.run([*COMMAND, "show", logs], env=plain, capture_output=True, check=True)
    assert b" @#*+=-._\n" in shown.stdout


def test_what_the_folder_holds_itself_is_still_shown(logs):
    tfn.checkpoints.save(logs / "weights", {"w": np.zeros(2)})
    found = run("show", logs, "--json").json
    assert (found["type"], list(found["runs"])) == ("checkpoint", ["train", "validation"])
    log(logs, top=[1])
    found = run("show", logs, "--json").json
    assert (list(found["tags"]), list(found["runs"])) == (["top"], [".", "train", "validation"])


def test_a_broken_checkpoint_beside_the_runs_is_reported(logs):
    (logs / "weights.index").write_bytes(b"cut")
    done = run("show", logs)
    assert (done.status, done.rows[0]) == (1, "Log folder, 2 runs")
    assert "weights.index" in done.err


def test_show_finds_runs_that_are_only_linked(logs):
    (links := logs / "best" / "of").mkdir(parents=True)
    (links / "all").symlink_to(logs / "train")
    assert list(run("show", logs / "best", "--json").json["runs"]) == ["of/all"]


def test_show_lists_feature_lists():
    data = file_of(sequence_example(xy=[[1, 2]], words=[[b"a"], bytes])).getvalue()
    assert run("show", "-", stdin=data).rows[2:] == [
        "words bytes steps of ragged",
        "xy int64 steps of [2]",
    ]
