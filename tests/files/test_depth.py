"""Text and JSON nest exactly as deep as the wire does, and deep input fits a small stack."""

import pytest

import tfnative as tfn
from support import run_python

ANY = "type.googleapis.com/google.protobuf.Any"


def through_lists(levels):
    """Each message is one level on the wire, and two in JSON."""
    return (
        tfn.FullTypeDef,
        "args {" * levels + "}" * levels,
        ('{"args": [' * levels + "{}" + "]}" * levels),
    )


def through_maps(levels):
    """A map entry is a level of its own, even where the text leaves out its value."""
    rounds, rest = divmod(levels - 2, 3)
    assert rest in (0, 2)
    text = 'attr { key: "k" value { func {' * rounds + 'attr { key: "k" %s }' + "}}}" * rounds
    json = '{"attr": {"k": {"func": ' * rounds + '{"attr": {"k": %s}}' + "}}}" * rounds
    inner = ("value { tensor { tensor_shape {} } }", '{"tensor": {"tensorShape": {}}}')
    fill = inner if rest else ("", "{}")
    return tfn.NameAttrList, text % fill[0], json % fill[1]


def through_anys(levels):
    text = f"[{ANY}] {{" * levels + "}" * levels
    return (
        tfn.google.protobuf.Any,
        text,
        f'{{"@type": "{ANY}", "value": ' * levels + "{}" + "}" * levels,
    )


@pytest.mark.parametrize("nested", [through_lists, through_maps, through_anys])
def test_the_limit_is_100(nested):
    cls, text, json = nested(100)
    message = tfn.from_text(text, cls)
    assert tfn.from_json(json, cls) == message
    assert tfn.parse(tfn.serialize(message), cls) == message
    assert tfn.from_json(tfn.to_json(message), cls) == message
    assert tfn.from_text(tfn.to_text(message), cls) == message

    cls, text, json = nested(101)
    with pytest.raises(tfn.DecodeError, match="depth limit of 100"):
        tfn.from_text(text, cls)
    with pytest.raises(tfn.DecodeError, match="depth limit of 100"):
        tfn.from_json(json, cls)


@pytest.mark.no_asan("its frames are too large for a small stack")
def test_deep_input_on_a_small_stack():
    printed = run_python(
        """
        import io, sys, threading
        import tfnative as tfn
        from tfnative._inspect.diff import differences

        ANY, Any, DEEP = sys.argv[1], tfn.google.protobuf.Any, 20_000

        def packed(levels, core):
            for _ in range(levels):
                core = Any(type_url=ANY, value=tfn.serialize(core))
            return core

        def refused(function, *arguments, **options):
            try:
                function(*arguments, **options)
            except (tfn.DecodeError, tfn.EncodeError) as error:
                print("refused" if "depth limit" in str(error) else error)

        def work():
            refused(tfn.from_text, "args {" * DEEP, tfn.FullTypeDef)
            refused(tfn.from_text, f"[{ANY}] <" * DEEP + ">" * DEEP, Any)
            refused(tfn.from_json, '{"args": [' * DEEP, tfn.FullTypeDef)
            refused(tfn.from_json, f'{{"@type": "{ANY}", "value":' * DEEP + "{}" + "}" * DEEP, Any)
            deep = packed(3000, Any())
            refused(tfn.to_dict, deep)
            refused(tfn.save, deep, io.BytesIO(), format="json")
            assert tfn.from_text(tfn.to_text(deep), Any) == deep
            assert len(list(differences(deep, packed(3000, Any(type_url="x"))))) == 1
            full = packed(100, Any())
            assert tfn.from_json(tfn.to_json(full), Any) == full and tfn.to_dict(full)
            assert tfn.from_text(f"[{ANY}] <" * 100 + ">" * 100, Any) == full
            texts = ["args {" * 100 + core + "}" * 100 for core in ("", "i: 1")]
            tall = [tfn.from_text(text, tfn.FullTypeDef) for text in texts]
            assert tfn.to_dict(tall[0]) and len(list(differences(*tall))) == 1
            print("done")

        threading.stack_size(512 << 10)
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
        """,
        ANY,
    )
    assert printed.split("\n") == [*["refused"] * 6, "done", ""]
