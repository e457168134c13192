"""What a notebook shows."""

from html.parser import HTMLParser

import numpy as np
import pytest

import tfnative as tfn
from support import DATA

pytestmark = pytest.mark.pointer_api


def shown(message):
    """The text, after checking that it is all in one <pre>."""
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, attributes))
    parser.handle_data = texts.append
    parser.feed(message._repr_html_())
    assert tags == [("pre", [])]
    return "".join(texts).splitlines()


def test_a_tree_with_each_tensor_s_dtype_and_shape():
    inputs = {"image": np.zeros((1, 224, 224, 3), np.float32), "text": ["a", "b"]}
    request = tfn.serving.predict_request("m", inputs, version=2, outputs=["abc", "efgh"])
    expected = [
        "  model_spec: ModelSpec",
        "    name: 'm'",
        "    version: Int64Value",
        "      value: 2",
        "  inputs['image']: TensorProto float32 [1, 224, 224, 3]",
        "  inputs['text']: TensorProto string [2]",
        "  output_filter: ['abc', 'efgh']",
    ]
    assert shown(request) == ["PredictRequest", *expected]
    assert shown(tfn.java.builder_of(request)) == ["PredictRequest.Builder", *expected]
    assert "tensor_shape=[1, 224, 224, 3]" in repr(request.inputs()["image"])


def test_text_stays_text():
    attack = "</pre><script>alert(1)</script>&amp;"
    lines = shown(tfn.NodeDef(name=attack, op="a\nb\u202e\x1b", input=[attack], attr={attack: {}}))
    assert sum(attack in line for line in lines) == 3
    assert "  op: 'a\\nb\\u202e\\x1b'" in lines


def test_it_is_short_for_any_message():
    deep = {}
    for _ in range(33):
        deep = {"func": {"attr": {"k" * 10_000: deep}}}
    shape = {"dim": [{"size": -1}] * 1000}
    for message in [
        *map(tfn.load, [DATA / "graph.pb", DATA / "saved_model.pb"]),
        tfn.AttrValue(**deep),
        tfn.AttrValue(list={"i": range(10**5), "s": [bytes(10**6)] * 9, "shape": [shape]}),
        tfn.TensorProto(dtype=999, tensor_shape=shape),
    ]:
        lines = shown(message)
        assert len(lines) <= 60 and max(map(len, lines)) < 250
    assert lines == ["TensorProto dtype 999 [?, ?, ?, ?, ?, ?, ?, ?, ...]"]
    assert "  node: and 1,075 more" in shown(tfn.load(DATA / "graph.pb"))


def test_a_message_that_cannot_be_read_says_why():
    with tfn.NodeDef() as node, tfn.interop.lend(node):
        assert shown(node) == ["<NodeDef lent to C++>"]
    assert shown(node) == ["<stale NodeDef>"]
