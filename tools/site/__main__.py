"""Gathers the pages from the root and docs/, fills in the reference and adapts the links."""

import shutil
import sys
from pathlib import Path

from tools.site import links, message_types
from tools.site.reference import Reference

ROOT = Path(__file__).parents[2]


def site_pages() -> dict[str, str]:
    """Give the text of each page, by its place on the site."""
    sources: set[Path] = set()
    pages = {}
    for file in [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]:
        path, text = file.relative_to(ROOT), file.read_text(encoding="utf-8")
        pages[links.place_of(path)] = links.for_site(text, path, ROOT, sources)
    reference = Reference(pages)
    if missing := reference.missing_names():
        sys.exit(f"no page in docs/reference lists {', '.join(missing)}")
    for place, text in pages.items():
        pages[place] = reference.filled_in(text, place)
    pages["reference/types.md"] += f"\n{message_types.index()}\n"
    return pages | {links.place_of(path): links.source_page(path, ROOT) for path in sources}


def main(folder: Path) -> None:
    shutil.copytree(ROOT / "docs", folder)  # for its pictures and its style
    for place, text in site_pages().items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        (folder / place).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
