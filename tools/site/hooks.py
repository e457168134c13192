"""MkDocs' hook: it adds the pages outside docs/, fills in the reference and adapts the links."""

from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, Files, InclusionLevel

from tools.site import links, message_types
from tools.site.reference import Reference


def on_files(files: Files, config: MkDocsConfig) -> Files:
    root = Path(config.docs_dir).parent
    paths = [*root.glob("*.md"), *(root / "docs").rglob("*.md")]
    pages = {path.relative_to(root): path.read_text(encoding="utf-8") for path in paths}
    reference = Reference({links.place_of(path): text for path, text in pages.items()})
    if missing := reference.missing_names():
        raise PluginError(f"no page of docs/reference lists {', '.join(missing)}")

    for page in list(files.documentation_pages()):
        files.remove(page)
    sources: set[Path] = set()
    for path, text in pages.items():
        place = links.place_of(path)
        text = reference.filled_in(links.for_site(text, path, root, sources), place)
        text = text.replace(message_types.MARK, message_types.index())
        files.append(File.generated(config, place, content=text))
    for path in sources:
        text, unlisted = links.source_page(path, root), InclusionLevel.NOT_IN_NAV
        files.append(File.generated(config, links.place_of(path), content=text, inclusion=unlisted))
    return files
