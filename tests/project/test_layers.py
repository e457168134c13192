"""Each folder is a layer, as docs/architecture.md draws them."""

import ast
import graphlib
import re

import pytest

from support import ROOT

FEATURES = ["java", "records", "interop", "serving", "testing", "checkpoints", "schemas"]
LOWER = ["_schema", "_io", "_tensors", "_pointer", "_wire", "_messages", "_text", "_inspect"]
# Beside these, each may import _errors, and all but that may import _core.
MAY_IMPORT = {
    **{layer: [] for layer in ("_errors", "_core", "_schema", "_io", "_tensors")},
    "_pointer": ["_schema"],
    "_wire": ["_io", "_schema", "_pointer"],
    "_messages": LOWER[:5],
    "_text": ["_schema"],
    "_inspect": LOWER[:7],
    "_columns": LOWER,
    "_files": LOWER,
    "_stubs": LOWER,
    "_rpc": ["_schema", "_messages"],
    **{feature: [*LOWER, "_columns", "_files", "_rpc"] for feature in FEATURES},
    "_pickling": ["_schema", "_messages"],
    **{top: ["_messages"] for top in ("core", "error", "data", "google", "profiler")},
}
UNRESTRICTED = {"", "__main__", "_cli"}
# A folder may also include what these may.
MAY_INCLUDE = {
    "base": [],
    "schema": ["base"],
    "values": ["schema"],
    "ownership": ["values"],
    "formats": ["wire"],
    "columns": ["formats"],
    "message_files": ["wire", "record_files"],
    "record_files": ["records"],
    "headers": ["ownership"],
    "objects": ["messages"],
    "watch": ["ownership"],
    **{folder: ["ownership"] for folder in ("messages", "wire", "tensors", "records", "java")},
}

MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in sorted((ROOT / "tfnative").rglob("*.py"))
}


def imports_of(module):
    """Also those in functions and under TYPE_CHECKING."""
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            found |= {name if name in MODULES else node.module for name in names}
    return found & MODULES.keys()


def layer_of(module):
    return f"{module}.".split(".")[1]


def test_a_module_imports_only_the_layers_beneath_it():
    upward = [
        f"{module} imports {imported}"
        for module in MODULES
        if (layer := layer_of(module)) not in UNRESTRICTED
        for imported in imports_of(module)
        if layer_of(imported) not in {layer, "_errors", "_core", *MAY_IMPORT[layer]}
    ]
    assert upward == []


def test_the_command_line_uses_no_private_module_of_a_feature():
    private = re.compile(rf"tfnative\.({'|'.join(FEATURES)})\._")
    commands = [module for module in MODULES if layer_of(module) == "_cli"]
    assert commands
    assert [name for module in commands for name in imports_of(module) if private.match(name)] == []


def test_no_import_goes_in_a_circle():
    order = graphlib.TopologicalSorter({name: imports_of(name) for name in MODULES}).static_order()
    assert next(order) in MODULES  # or CycleError, which lists the circle


def test_the_top_level_has_no_loose_private_module():
    loose = {path.stem for path in (ROOT / "tfnative").glob("_[!_]*.py")}
    assert loose == {"_errors", "_pickling"}


def reach(folder):
    return {folder}.union(*map(reach, MAY_INCLUDE[folder]))


@pytest.mark.parametrize("folder", sorted((ROOT / "native/src").iterdir()), ids=lambda p: p.name)
def test_a_source_includes_only_the_layers_beneath_it(folder):
    for source in folder.iterdir():
        for header in re.findall(r'#include "(.+)"', source.read_text()):
            place, slash, _ = header.partition("/")
            if not slash:
                assert (ROOT / "native/private" / header).exists(), f"{source}: name the folder"
            else:
                assert place in {"tfnative", *reach(folder.name)}, f"{source} includes {header}"
