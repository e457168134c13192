"""The manual's links are written for the repository. This makes each lead to a page of the site."""

import posixpath
import re
from pathlib import Path

# The first two branches pass over code, in which `](` is no link.
_LINK = re.compile(r"```.*?```|`[^`]*`|\]\((?P<target>(?!\w+:)[^)#\s]+)", re.DOTALL)
_LANGUAGES = {
    **dict.fromkeys([".cc", ".h", ".hpp"], "cpp"),
    ".c": "c",
    ".proto": "proto",
    ".py": "python",
    ".toml": "toml",
    ".txt": "cmake",
}


def place_of(path: Path) -> str:
    """Give the place on the site of a file or a folder, given its path in the repository."""
    if path.parts[0] == "docs":
        return path.relative_to("docs").as_posix()
    if path.suffix == ".md" and len(path.parts) == 1:
        return "index.md" if path.name == "README.md" else path.name
    return f"source/{path.as_posix()}.md".replace("/.", "/_")  # the site leaves out hidden names


def relative(place: str, page: str) -> str:
    return posixpath.relpath(place, posixpath.dirname(page) or ".")


def for_site(text: str, page: Path, root: Path, sources: set[Path]) -> str:
    """Rewrite a page's links, and add to `sources` each file or folder that needs a page."""

    def rewritten(match: re.Match[str]) -> str:
        if match["target"] is None:
            return match[0]
        path = Path(posixpath.normpath(page.parent / match["target"]))
        if not (root / path).exists() or ".." in path.parts:
            raise FileNotFoundError(f"{page} links to {match['target']}, which does not exist")
        if (place := place_of(path)).startswith("source/"):
            sources.add(path)
        return f"]({relative(place, place_of(page))}"

    return _LINK.sub(rewritten, text)


def _listing(file: Path) -> str:
    return f"````{_LANGUAGES.get(file.suffix, 'text')}\n{file.read_text(encoding='utf-8')}````\n"


def source_page(path: Path, root: Path) -> str:
    """Give a page that shows a file, or each source file in a folder."""
    parts = ["---\nsearch:\n  exclude: true\n---", f"# `{path.as_posix()}`"]
    if (found := root / path).is_file():
        return "\n\n".join([*parts, _listing(found)])
    for file in sorted(found.rglob("*")):
        name = file.relative_to(found)
        if file.suffix in _LANGUAGES and "build" not in name.parts:
            parts += [f"## `{name.as_posix()}`", _listing(file)]
    return "\n\n".join(parts)
