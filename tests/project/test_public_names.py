"""Programs that follow the manual keep working, so adding or removing a public name is a decision.

Each is listed in public_names.txt, and a removal needs an upgrade step in CHANGELOG.md.
Generated classes and their accessors follow the schema, and are checked against it elsewhere.
"""

import doctest
import inspect
import pickle
import pickletools
import pkgutil
import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

import tfnative as tfn
from support import ROOT, run_python
from tfnative import java

LISTED = Path(__file__).with_name("public_names.txt")
# The reference and these tests walk the same names.
api = SimpleNamespace(**runpy.run_path(str(ROOT / "tools" / "site" / "api.py")))


def own_members(cls):
    inherited = {name for base in cls.__mro__[1:] if is_public(base) for name in dir(base)}
    return [name for name in dir(cls) if not name.startswith("_") and name not in inherited]


def is_public(cls):
    return not cls.__module__.startswith("tfnative") or cls.__name__ in tfn.__all__


def public_names():
    for module in api.public_modules():
        yield module.__name__
        for name in getattr(module, "__all__", []):
            yield f"{module.__name__}.{name}"
            if inspect.isclass(value := getattr(module, name)):
                yield from (f"{module.__name__}.{name}.{member}" for member in own_members(value))


def test_the_public_names_are_the_listed_ones():
    assert sorted(set(public_names())) == LISTED.read_text().split()


def reference_entries():
    for page in sorted((ROOT / "docs" / "reference").glob("*.md")):
        for directive in api.DIRECTIVE.finditer(page.read_text()):
            yield from api.entries_of(directive)


def test_the_reference_lists_every_public_name():
    assert set(api.public_paths()) <= {entry.path for entry in reference_entries()}


def test_the_site_s_navigation_has_every_page():
    navigation = (ROOT / "mkdocs.yml").read_text().partition("\nnav:")[2]
    pages = [page.relative_to(ROOT / "docs").as_posix() for page in (ROOT / "docs").rglob("*.md")]
    pages += [page.name.replace("README", "index") for page in ROOT.glob("*.md")]
    assert sorted(re.findall(r"\S+\.md", navigation)) == sorted(pages)


def undocumented(value):
    """Gives the places where docstrings are missing, each by the class that defines the member."""
    if api.is_constant(value):
        return
    # A dataclass or a named tuple makes up a docstring from its signature.
    if not value.__doc__ or value.__doc__.startswith(f"{value.__name__}("):
        yield f"{value.__module__}.{value.__qualname__}"
    for name, owner, member in api.members_of(value) if inspect.isclass(value) else ():
        if inspect.isclass(member):
            yield from undocumented(member)
        elif not (
            api.is_constant(member) or api.is_field(value, name) or api.docstring_of(value, name)
        ):
            yield f"{owner.__module__}.{owner.__qualname__}.{name}"


def test_every_public_function_class_and_member_has_a_docstring():
    generated = [
        *(tfn.TensorProto, tfn.google.protobuf.Any),
        *(java.TensorProto, java.google.protobuf.Any, java.google.protobuf.Int32Value),
    ]
    values = [*(entry.value for entry in reference_entries()), *generated]
    missing = sorted({place for value in values for place in undocumented(value)})
    assert not missing, " ".join(missing)


def private_modules_in(data):
    texts = [text for _, text, _ in pickletools.genops(data) if isinstance(text, str)]
    return [text for text in texts if text.startswith("tfnative") and "._" in text]


def test_every_public_function_and_class_pickles_under_a_public_module():
    exported = [pkgutil.resolve_name(path) for path in api.public_paths()]
    members = [
        one.value for cls in filter(inspect.isclass, exported) for one in api.members_of(cls)
    ]
    for value in [*filter(callable, exported), *filter(inspect.isclass, members)]:
        data = pickle.dumps(value)
        assert private_modules_in(data) == [], value
        assert pickle.loads(data) is value


@pytest.mark.parametrize(
    "make",
    [
        lambda: java.ByteString.copyFromUtf8("a"),
        lambda: java.UnknownFieldSet.parseFrom(b"\x08\x01"),
        lambda: java.NodeDef.getDescriptor().findFieldByName("op").getType(),
        lambda: java.NodeDef.getDescriptor(),
        lambda: tfn.NodeDef.GetDescriptor().field(0),
        lambda: tfn.diff(tfn.NodeDef(name="a"), tfn.NodeDef(name="b")),
    ],
)
def test_values_pickle_under_public_modules(make):
    data = pickle.dumps(value := make())
    assert private_modules_in(data) == []
    assert pickle.loads(data) == value


def test_a_lazy_name_is_imported_and_published_on_its_first_use():
    code = """
        import sys, tfnative as tfn
        print("tfnative._files" in sys.modules, "load" in tfn.__all__, tfn.load.__module__)
    """
    assert run_python(code) == "False True tfnative\n"


def test_type_checkers_see_the_names_that_python_exports():
    source = (ROOT / "tfnative" / "__init__.py").read_text()
    assert sorted(re.findall(r"from tfnative\.\S+ import (\w+) as \1\n", source)) == tfn.__all__


def test_the_example_in_the_package_s_help_runs():
    example = doctest.DocTestParser().get_doctest(tfn.__doc__, {}, "tfnative", None, 0)
    assert doctest.DocTestRunner().run(example) == (0, len(example.examples))
    assert example.examples[0].lineno == 2
