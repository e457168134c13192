"""Run every suite in benchmarks/suites, or the named ones, and print a Markdown table for each."""

import argparse
import importlib
import pkgutil
from pathlib import Path

from benchmarks import report, suites
from benchmarks.harness import measure


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    known = sorted(names, key=lambda name: name != "jobs")
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(known))
    parser.add_argument("--only", default="", help="run the rows whose name has this text")
    parser.add_argument("--chart", type=Path, help="also draw the ratios, with matplotlib")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(known):
        parser.error(f"no suite is named {', '.join(unknown)}")
    results = []
    for name in arguments.suites or known:
        suite = importlib.import_module(f"{suites.__name__}.{name}")
        print(f"\n### {str(suite.__doc__).splitlines()[0].rstrip('.')}\n\n{report.HEADER}")
        for row in suite.rows():
            if arguments.only in row.work:
                results.append(measure(row))
                print(report.table_row(results[-1]), flush=True)
    if arguments.chart:
        report.write_chart(results, arguments.chart)


if __name__ == "__main__":
    main()
