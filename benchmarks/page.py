"""The Results part of the manual's page on performance, and the chart beside it."""

from __future__ import annotations

import importlib.util
import re
import sys
from pathlib import Path

from benchmarks import report
from benchmarks.harness import Result

_RESULTS = re.compile(r"(.*?^## Results\n)(.*?)(\n^## .*)?", re.DOTALL | re.MULTILINE)


class Page:
    """A Markdown page with a table for each suite. It is the only store of earlier runs' figures.

    `titles` are those of all the suites, in the order of their tables. Whatever would stop the
    publishing raises here, before anything is measured.
    """

    def __init__(self, path: Path, titles: list[str]) -> None:
        self._path = path
        self._titles = titles
        self._comparisons()
        # Importing matplotlib now would change the memory that the suites run in.
        if importlib.util.find_spec("matplotlib") is None:
            raise ImportError("the chart needs matplotlib, which is not installed")

    def replace_table(self, title: str, results: list[Result]) -> None:
        """Writes one suite's comparisons to the page. With none, the suite's old table stays."""
        rows = report.published_rows(results)
        if not rows:
            return
        before, tables, after = self._read()
        if len(rows) < len(old := tables.get(title, [])):
            print(f"{title}: {len(rows)} rows replace the page's {len(old)}", file=sys.stderr)
        tables[title] = rows
        lines = [
            line
            for each in self._titles
            if each in tables
            for line in ["", f"### {each}", "", report.PUBLISHED_HEADER, *tables[each]]
        ]
        draft = self._path.with_name(f".{self._path.name}.draft")
        draft.write_text(before + "\n".join(lines) + "\n" + after, encoding="utf-8")
        draft.replace(self._path)

    def draw_chart(self) -> None:
        """Draws every row of the page, in an SVG file that is named like the page."""
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        shown = self._comparisons()[::-1]
        if not shown:
            return
        speeds = [1 / ratio for _, _, ratio in shown]
        figure = Figure(figsize=(11, 1 + 0.24 * len(shown)), layout="constrained")
        axes = figure.subplots()
        axes.barh(
            range(len(shown)),
            [speed - 1 for speed in speeds],
            left=1,
            color=["#2a7ab0" if speed >= 1 else "#d1603d" for speed in speeds],
            tick_label=[f"{work}, beside {peer}".replace("`", "") for work, peer, _ in shown],
        )
        axes.set(xscale="log", xlabel="times faster than the peer (left of the line: slower)")
        axes.set_xlim(left=min(1, *speeds) / 2)
        axes.axvline(1, color="black", linewidth=0.8)
        axes.tick_params(axis="y", labelsize=8)
        axes.margins(y=0.01)
        with rc_context({"svg.fonttype": "none"}):
            figure.savefig(self._path.with_suffix(".svg"))

    def _comparisons(self) -> list[tuple[str, str, float]]:
        _, tables, _ = self._read()
        return [report.read_published_row(row) for rows in tables.values() for row in rows]

    def _read(self) -> tuple[str, dict[str, list[str]], str]:
        """The text before the tables, each table's rows by its title, and the text after them."""
        parts = _RESULTS.fullmatch(self._path.read_text(encoding="utf-8"))
        if parts is None:
            raise ValueError(f"{self._path} has no heading '## Results'")
        tables: dict[str, list[str]] = {}
        rows = None
        for line in parts[2].splitlines():
            if line.startswith("### "):
                rows = tables[line.removeprefix("### ")] = []
            elif not line or line in report.PUBLISHED_HEADER.splitlines():
                continue
            elif rows is not None and line.count(" | ") == 4:
                rows.append(line)
            else:
                raise ValueError(f"publishing would lose this line of {self._path}: {line}")
        return parts[1], tables, parts[3] or ""
