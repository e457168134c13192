"""Mutated samples, judged by Google's parsers. TFNATIVE_FUZZ_ROUNDS makes the run longer."""

import io
import json
import os
import random
import re
from collections import Counter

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
