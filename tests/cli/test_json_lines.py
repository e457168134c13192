"""Printing records: `show --head`, and JSON Lines both ways."""

import gzip
import json
import shutil

import pytest
from google.protobuf import json_format, text_format

from support import DATA, oracle
from support.command import on_terminal, run
from support.records import EVENTS, EXAMPLES, example, field, framed, sequence_example, unframed

ROWS = [example(x=[1], **{"é\u2028": [b"\xff"]}), b"", example(x=[-(2**63)])]


def parsed(data, name="Example"):
    return list(map(oracle.pb2(name).FromString, unframed(data)))


LINES = [
    json.dumps(json_format.MessageToDict(one), ensure_ascii=False) for one in parsed(framed(*ROWS))
]


def refusal(*arguments, **options):
    done = run(*arguments, **options)
    assert (done.status, done.err.count("\n")) == (1, 1), done.err
    return done.err


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (EXAMPLES.read_bytes(), "Example"),
        (EVENTS.read_bytes(), "Event"),
        (framed(b"", sequence_example(example(x=[1]), steps=[[1.5], [2.0]])), "SequenceExample"),
        (b"", "Example"),
    ],
    ids=range(4),
)
@pytest.mark.parametrize("output", ["out.jsonl", "OUT.NDJSON", "out.jsonl.gz"])
def test_there_and_back(data, name, output, tmp_path):
    (tmp_path / "in").write_bytes(data)
    lines = tmp_path / output
    assert run("convert", tmp_path / "in", lines) == (0, b"", "")
    text = gzip.decompress(lines.read_bytes()) if output.endswith("gz") else lines.read_bytes()
    theirs = [json_format.Parse(line, oracle.pb2(name)()) for line in text.splitlines()]
    assert theirs == parsed(data, name)
    assert run("convert", lines, tmp_path / "back.gz") == (0, b"", "")
    assert parsed(gzip.decompress((tmp_path / "back.gz").read_bytes()), name) == theirs


def test_an_empty_shard_has_no_line(tmp_path):
    (shard := tmp_path / "train-00001-of-00002").touch()
    for command in ["convert", "--json"], ["show", "--head", 1]:
        assert run(*command, shard, "--type", "Event") == (0, b"", "")


def test_through_pipes(tmp_path):
    there = run("convert", "-", "--json", stdin=framed(*ROWS))
    assert list(map(json.loads, there.raw.splitlines())) == list(map(json.loads, LINES))
    assert run("convert", "-", "--to", "records", stdin=there.raw).raw == framed(*ROWS)
    assert run("convert", "-", tmp_path / "one.tfrecord", stdin=LINES[0].encode()).status == 0
    assert (tmp_path / "one.tfrecord").read_bytes() == framed(ROWS[0])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", " \n\n"])
def test_lines_as_people_save_them(encoding, ending, tmp_path):
    (path := tmp_path / "in.jsonl").write_bytes(ending.join(LINES).encode(encoding))
    assert run("convert", path) == (0, framed(*ROWS), "")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{LINES[0]}\n\n{LINES[2][:-1]}".encode(), "line 3, column"),
        (f"{LINES[0]}\n{LINES[0]}{LINES[0]}".encode(), "line 2, column"),
        (f'{LINES[0]}\n{{"label": 3}}'.encode(), "line 2, column"),
        (b'{"label": 3}', "no known type; give it with --type"),
        (b"```json\n{}", "line 1, column 1: this is a Markdown code fence"),
        (b'{"wallTime": NaN}', "cannot parse Event from JSON: line 1, column 14"),
        (b"{}\n{}", "fit several types"),
        (json.dumps(json.loads(LINES[0]), indent=2).encode(), "line 1 is not one whole message"),
        (f"[{LINES[0]}]".encode(), "line 1 is not one whole message"),
        (LINES[0].encode("cp1252", "ignore"), "UTF-8"),
        (LINES[0].encode("utf-16")[:-1], "not valid"),
        (gzip.compress(LINES[0].encode())[:-4], "cut off"),
    ],
    ids=range(12),
)
def test_a_bad_line_is_named_and_the_old_output_stays(text, cause, tmp_path):
    (tmp_path / "in.jsonl").write_bytes(text)
    (output := tmp_path / "out").write_bytes(framed(b"old"))
    assert cause in refusal("convert", tmp_path / "in.jsonl", output)
    assert output.read_bytes() == framed(b"old")
    assert len(list(tmp_path.iterdir())) == 2


def test_unknown_fields_stop_it_unless_they_are_discarded(tmp_path):
    (tmp_path / "in").write_bytes(framed(ROWS[0], ROWS[0], ROWS[2] + field(9, b"new")))
    for command in ["convert", "--json"], ["show", "--head", 3]:
        error = refusal(*command, tmp_path / "in")
        assert "in: record 2" in error
        assert "--discard-unknown" in error
        assert str(-(2**63)) in run(*command, tmp_path / "in", "--discard-unknown").out
    (lines := tmp_path / "in.jsonl").write_text('{"step": 3, "new": 1}')
    assert "--discard-unknown" in refusal("convert", lines, "--type", "Event")
    assert run("convert", lines, "-t", "Event", "--discard-unknown").raw == framed(b"\x10\x03")


@pytest.mark.linux
def test_a_wrong_request_overwrites_nothing(tmp_path):
    (notes := tmp_path / "notes.jsonl").write_text("not JSON")
    assert "is not JSON Lines" in refusal("convert", EXAMPLES, notes)
    assert "only record files" in refusal("convert", DATA / "graph.pb", tmp_path / "a.jsonl")
    assert ".jsonl, or --json" in refusal("convert", EXAMPLES, tmp_path / "a.json")
    assert "asked for, Event" in refusal("convert", EXAMPLES, tmp_path / "a.jsonl", "-t", "Event")
    assert "become a record file" in refusal("convert", notes, tmp_path / "a.parquet")
    assert "No space left" in refusal("convert", EXAMPLES, "/dev/full", "--json")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["not JSON"]
    for _ in range(2):
        assert run("convert", EXAMPLES, tmp_path / "a.json", "--json").status == 0
    for command in "show", "convert":
        assert "it is JSON Lines" in refusal(command, tmp_path / "a.json")


def test_a_folder_gives_its_data_or_its_events(tmp_path):
    shutil.copy(EVENTS, tmp_path), shutil.copy(EXAMPLES, tmp_path)
    assert len(run("convert", tmp_path, "--json").rows) == 200
    events = run("convert", tmp_path, "--json", "--type", "Event").rows
    assert len(events) == len(unframed(EVENTS.read_bytes()))


@pytest.mark.parametrize("command", [["convert", "--json"], ["show", "--head", 1]])
def test_a_terminal_gets_no_control_character(command, tmp_path):
    (tmp_path / "in").write_bytes(framed(example(**{"\x1b[2J\x9b": [1]})))
    with on_terminal(*command, tmp_path / "in") as (_, read):
        shown = read().decode()
    assert "[2J" in shown
    assert not {"\x1b", "\x9b"} & set(shown)


def test_the_head_is_the_first_records():
    first = parsed(EXAMPLES.read_bytes())[:2]
    texts = run("show", EXAMPLES, "--head", 2).out.split("\n\n")
    assert [text.splitlines()[0] for text in texts] == [
        "# record 0, Example",
        "# record 1, Example",
    ]
    assert [text_format.Parse(text, oracle.pb2("Example")()) for text in texts] == first
    lines = run("show", EXAMPLES, "--head", 2, "--json").rows
    assert [json_format.Parse(line, oracle.pb2("Example")()) for line in lines] == first
    assert run("show", EXAMPLES, "--head", 0) == (0, b"", "")
    assert run("show", EXAMPLES, "--head", 10**30).out.count("# record") == 200
    assert run("show", EXAMPLES, "--head", -1).status == 2
    assert "not records" in refusal("show", DATA / "graph.pb", "--head", 1)


def test_the_head_stops_before_later_damage():
    cut = framed(*ROWS)[:-1]
    assert run("show", "-", "--head", 2, stdin=cut).status == 0
    done = run("show", "-", "--head", 3, stdin=cut)
    assert (done.status, done.out.count("# record")) == (1, 2)
    assert "standard input: record 2" in done.err


def test_the_head_of_no_known_type_is_bytes():
    assert run("show", "-", "--head", 1, stdin=framed(b"plain\n\xff")).rows[1] == r"b'plain\n\xff'"
