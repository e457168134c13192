"""Run every suite in benchmarks/suites, or the named ones, and print a Markdown table for each."""

import argparse
import ast
import importlib
import pkgutil
import sys
import traceback
from pathlib import Path

from benchmarks import report, suites
from benchmarks.harness import Result, measure
from benchmarks.page import Page


def suite_titles() -> dict[str, str]:
    """Each suite's title by its name, in the order of a run. No suite is imported."""
    (folder,) = suites.__path__
    names = [module.name for module in pkgutil.iter_modules([folder])]
    titles = {}
    for name in sorted(names, key=lambda name: name != "jobs"):
        docstring = ast.get_docstring(ast.parse(Path(folder, f"{name}.py").read_bytes()))
        titles[name] = str(docstring).splitlines()[0].rstrip(".")
    return titles


def run_suite(name: str, only: str) -> list[Result]:
    """Measures the rows whose name has the text `only`, and prints each at once."""
    results = []
    for row in importlib.import_module(f"{suites.__name__}.{name}").rows():
        if only in row.work:
            results.append(measure(row))
            print(report.table_row(results[-1]), flush=True)
    return results


def main() -> None:
    titles = suite_titles()
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(titles))
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--only", default="", help="run the rows whose name has this text")
    choice.add_argument(
        "--publish",
        type=Path,
        metavar="PAGE",
        help="put the comparisons with peers under the page's Results, and draw its chart again",
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(titles):
        parser.error(f"no suite is named {', '.join(unknown)}")
    try:
        page = Page(arguments.publish, list(titles.values())) if arguments.publish else None
    except (OSError, ValueError, ImportError) as error:
        parser.error(str(error))
    failed = []
    try:
        for name in arguments.suites or titles:
            print(f"\n### {titles[name]}\n\n{report.HEADER}")
            try:
                results = run_suite(name, arguments.only)
                if page:
                    page.replace_table(titles[name], results)
            except Exception:
                traceback.print_exc()
                failed.append(name)
    finally:
        if page:
            page.draw_chart()
    if failed:
        sys.exit(f"these suites failed: {' '.join(failed)}")


if __name__ == "__main__":
    main()
