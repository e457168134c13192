"""Mutated samples, judged by Google's parsers. TFNATIVE_FUZZ_ROUNDS makes the run longer."""

import io
import json
import os
import random
import re
from collections import Counter
from contextlib import suppress
from functools import partial

import pytest
from google.protobuf import json_format, text_format
from google.protobuf.message import DecodeError as TheirDecodeError

import tfnative as tfn
from support import DATA, oracle
from tfnative._files.binary_type import fit_of

pytestmark = pytest.mark.upb

ROUNDS = int(os.environ.get("TFNATIVE_FUZZ_ROUNDS", "1500"))
WIRE_PIECES = [
    b"\x0b",
    b"\x0c",
    b"\x0b" * 120,
    b"\xff" * 10,
    b"\x80\x80\x80\x80\x10",
    b"\0",
    b"\x80",
]
TEXT_PIECES = [
    *(piece.encode() for piece in "{}[]<>,:\"'\\#-.e0 \n\té\u201c"),
    *(b"null", b"true", b"1e400", b"\\u12", b"\\ud800", b"\\377", b"//", b"\xff", b"9" * 20),
]


def mutants(seeds, pieces):
    rng = random.Random(0)
    for _ in range(ROUNDS):
        data = bytearray(rng.choice(seeds))
        for _ in range(rng.choice([1, 1, 2, 4])):
            at, other = rng.randint(0, len(data)), rng.randint(0, len(data))
            piece = rng.choice(
                [rng.choice(pieces), rng.randbytes(1), data[other : other + 12], b""]
            )
            data[at : at + rng.choice([0, 1, len(piece), len(piece), 9])] = piece
        yield bytes(data[: rng.randint(0, len(data))] if rng.random() < 0.1 else data)


def small_meta_graph():
    meta = oracle.pb2("MetaGraphDef")()
    graph = oracle.pb2("GraphDef").FromString((DATA / "cond_graph.pb").read_bytes())
    meta.graph_def.node.extend(graph.node[:2])
    values = {"int64_val": [-1, 300], "float_val": [0.5], "double_val": [1e-9], "bool_val": [True]}
    meta.graph_def.node.add(name="é", attr={"v": {"tensor": {**values, "tensor_content": b"abc"}}})
    meta.meta_info_def.any_info.Pack(oracle.pb2("serving.ModelSpec")(version={"value": 3}))
    return meta


def attempt(parse, *arguments):
    try:
        return parse(*arguments), ""
    except tfn.DecodeError as error:
        return None, str(error)


def test_wire_faults_are_found_where_there_are_any():
    seeds = [small_meta_graph().SerializeToString(deterministic=True)]
    verdicts = set()
    for data in mutants(seeds, WIRE_PIECES):
        message, error = attempt(tfn.parse, data, tfn.MetaGraphDef)
        assert fit_of(data, tfn.MetaGraphDef._type_id).malformed == bool(error), data
        if error:
            assert int(re.search(r"\(at byte (\d+)", error)[1]) <= len(data), data
        try:
            oracle.pb2("MetaGraphDef").FromString(data)
        except TheirDecodeError:
            assert error, data
        else:
            assert not error, (error, data)
        verdicts.add(message is None)
    assert verdicts == {True, False}


def test_load_gives_what_parse_gives_or_a_decode_error():
    seeds = [(DATA / name).read_bytes() for name in ("cond_graph.pb", "api_def.pb")]
    loaded = 0
    for data in mutants(seeds, WIRE_PIECES):
        for cls in (None, tfn.GraphDef) if len(data) % 8 == 0 else (tfn.GraphDef,):
            message, _ = attempt(tfn.load, io.BytesIO(data), cls)
            if message is not None and message.ByteSizeLong():
                assert message == tfn.parse(data, type(message)), data
                loaded += 1
    assert loaded > ROUNDS // 50


# The text format allows a space after a minus sign, and a separator after a message.
ONLY_CPP_ACCEPTS = r"Couldn't parse (integer|float): -$|Expected identifier or number, got [,;]"


def only_python_accepts(error, data):
    """Python's parsers let these through, against the specifications. Each is checked here."""
    if "Invalid escape sequence" in error:
        return re.search(rb"\\[^abfnrtv?'\"0-7]", data.replace(b"\\\\", b""))
    if "Invalid control characters" in error:
        return re.search(rb"[\x1c-\x1f]", data)
    if "base64" in error:
        values = re.findall(rb'"tensorContent": "([^"]*)"', data)
        valid = rb"([\w+/-]{4})*([\w+/-]{2}(==)?|[\w+/-]{3}=?)?"
        mixed = rb"[_-].*[+/]|[+/].*[_-]"
        return any(not re.fullmatch(valid, one) or re.search(mixed, one) for one in values)
    return False


@pytest.mark.filterwarnings("ignore:.*invalid .*escape:DeprecationWarning")  # from Google's parser
@pytest.mark.parametrize("form", ["text", "json"])
def test_text_and_json(form):
    module, parse = (text_format, tfn.from_text) if form == "text" else (json_format, tfn.from_json)
    pool = {"descriptor_pool": oracle.pool()}
    if form == "text":
        seed = text_format.MessageToString(small_meta_graph(), as_one_line=True, **pool)
    else:
        seed = json.dumps(json_format.MessageToDict(small_meta_graph(), **pool), sort_keys=True)
    verdicts = Counter()
    for data in mutants([seed.encode()], TEXT_PIECES):
        message, error = attempt(parse, data, tfn.MetaGraphDef)
        try:
            text = data.removesuffix(b"\x1a").decode()
            theirs, their_error = module.Parse(text, oracle.pb2("MetaGraphDef")(), **pool), ""
        except (module.Error, ValueError) as refusal:
            theirs, their_error = None, str(refusal)
        verdicts[message is not None, theirs is not None] += 1
        if message is None:
            assert re.search(r"line \d+, column \d+: |UTF-", error), data
            assert theirs is None or only_python_accepts(error, data), (error, data)
            continue
        assert tfn.parse(tfn.serialize(message), tfn.MetaGraphDef) == message, data
        if theirs is None:
            assert form == "text" and re.search(ONLY_CPP_ACCEPTS, their_error), (their_error, data)
        else:
            assert tfn.parse(theirs.SerializeToString(), tfn.MetaGraphDef) == message, data
    assert min(verdicts[True, True], verdicts[False, False]) > ROUNDS // 50


@pytest.mark.filterwarnings("ignore:.*invalid .*escape:DeprecationWarning")
@pytest.mark.parametrize("form", ["text", "json"])
def test_the_options_that_let_more_through(form):
    meta, pool = small_meta_graph(), {"descriptor_pool": oracle.pool()}
    if form == "text":
        seed = text_format.MessageToString(meta, as_one_line=True, **pool)
        seed = f"new {{ a: [1, -2.5] b {{ c: 'd' }} }} {seed} graph_def {{ version: 1 version: 2 }}"
        parse = partial(tfn.from_text, allow_unknown_field=True, lenient=True)
        google = partial(text_format.Merge, allow_unknown_field=True, **pool)
    else:
        newer = {"new": [{"a": [1, -2.5e9, None], "b": {}}, [], "c", True]}
        seed = json.dumps(newer | json_format.MessageToDict(meta, **pool), sort_keys=True)
        parse = partial(tfn.from_json, ignore_unknown_fields=True)
        google = partial(json_format.Parse, ignore_unknown_fields=True, **pool)
    agreed = 0
    for data in mutants([seed.encode()], TEXT_PIECES):
        message, error = attempt(parse, data, tfn.MetaGraphDef)
        if message is None:
            assert re.search(r"line \d+, column \d+: |UTF-", error), data
            continue
        if form == "json":
            json.loads(data.removesuffix(b"\x1a"))
        try:
            theirs = google(data.removesuffix(b"\x1a").decode(), oracle.pb2("MetaGraphDef")())
        except (text_format.Error, json_format.Error, ValueError):
            continue  # it skips less than the grammar allows
        assert tfn.parse(theirs.SerializeToString(), tfn.MetaGraphDef) == message, data
        agreed += 1
    assert agreed > ROUNDS // 20


def test_expanded_anys():
    inner = b"[t.u.v/tensorflow.NodeDef] { # }\n op: 'x}' attr { key: 'k' value { i: 1 } } }"
    seed = b"tags: ['[x/y] {'] any_info { [t.u.v/google.protobuf.Any]: < %b > }, tags: 'z'" % inner
    name, agreed = "MetaGraphDef.MetaInfoDef", 0
    cls = tfn.message_class(f"tensorflow.{name}")
    for data in mutants([seed], [*TEXT_PIECES, b"/", b"%", b";", b"[a/tensorflow.NodeDef]"]):
        message, error = attempt(tfn.from_text, data, cls)
        if message is None:
            assert re.search(r"line \d+, column \d+: |UTF-", error), data
            continue
        with suppress(text_format.Error, ValueError):  # it takes fewer spellings of a URL
            theirs = text_format.Parse(
                data.decode(), oracle.pb2(name)(), False, False, oracle.pool()
            )
            assert tfn.parse(theirs.SerializeToString(), cls) == message, data
            agreed += 1
    assert agreed > ROUNDS // 50


def test_block_strings_and_comments():
    seed = b"# \xe9'\nsummary: <<END\n\"a\\\n# b\nEND #\nattr { name: ':<<' description: <<E\nE }"
    pieces = [*TEXT_PIECES, b"<<", b": <<END\n", b"\nEND", b"\r", b"\r\n"]
    read = 0
    for data in mutants([seed, seed.replace(b"\n", b"\r\n"), seed.replace(b"\n", b"\r")], pieces):
        message, error = attempt(tfn.from_text, data, tfn.ApiDef)
        if message is not None:
            assert tfn.from_text(tfn.to_text(message), tfn.ApiDef) == message, data
            read += 1
        elif place := re.search(r"line (\d+), column (\d+): ", error):
            assert int(place[1]) <= len(data.splitlines()) + 1 and int(place[2]) <= len(data) + 1
        else:
            assert "UTF-" in error, data
    assert ROUNDS // 20 < read < ROUNDS


def test_any_bytes_in_an_any_come_back_from_text():
    seeds, expanded = [small_meta_graph().SerializeToString(deterministic=True)], 0
    for data in mutants(seeds, [*WIRE_PIECES, b"\xff\xff", b"\xc0\x7f"]):
        packed = tfn.google.protobuf.Any(type_url="a/tensorflow.MetaGraphDef", value=data)
        text = tfn.to_text(packed)
        assert tfn.from_text(text, type(packed)).value() == data
        expanded += text.startswith("[")
    assert ROUNDS // 50 < expanded < ROUNDS
