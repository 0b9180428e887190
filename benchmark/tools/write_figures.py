"""Rewrites the tables and plots of Markdown pages from benchmark results.

A page asks for one of these, and what follows it, up to `<!-- end -->`, is replaced:

    <!-- table PATTERN FIGURE... -->
    <!-- ranking PATTERN FIGURE... -->       a table, by its first figure from the greatest down
    <!-- plot PATTERN FIGURE FILE.svg -->    a bar chart

The pattern is a regular expression that matches whole benchmark names, and its groups label the
rows. A figure is a counter or `seconds`, or `A/B` for a ratio. A request with no match is kept.
"""

import argparse
import re
from pathlib import Path

from matplotlib import rcParams
from matplotlib.figure import Figure
from results import Result, read_results

REQUEST = re.compile(r"<!-- (table|ranking|plot) (.*?) -->\n.*?<!-- end -->", re.DOTALL)

Row = tuple[str, Result]


def select(results: list[Result], pattern: str) -> list[Row]:
    matches = ((re.fullmatch(pattern, result.name), result) for result in results)
    return [
        (", ".join(filter(None, m.groups())) or result.name, result) for m, result in matches if m
    ]


def value_of(result: Result, figure: str) -> float | None:
    values = [result.figures.get(name) for name in figure.split("/")]
    if values[0] is None or len(values) == 1:
        return values[0]
    return values[0] / values[1] if values[1] else None


def heading(figure: str) -> str:
    return "time" if figure == "seconds" else figure.replace("_", " ").replace("/", " / ")


def text_of(value: float | None, figure: str) -> str:
    if value is None:
        return ""
    units = [(1e9, " G"), (1e6, " M"), (1e3, " k"), (1, "")]
    if figure == "seconds":
        units = [(1, " s"), (1e-3, " ms"), (1e-6, " µs")]
    value = float(f"{value:.3g}")
    scale, unit = next((pair for pair in units if value >= pair[0]), units[-1])
    return f"{value / scale:.3g}{unit}"


def table(rows: list[Row], wanted: list[str]) -> str:
    figures = [f for f in wanted if any(value_of(result, f) is not None for _, result in rows)]
    devices = ", ".join(sorted({result.device for _, result in rows}))
    lines = [
        "| " + " | ".join([f"On the {devices}", *map(heading, figures)]) + " |",
        "|---|" + "---:|" * len(figures),
    ]
    for label, result in rows:
        cells = [text_of(value_of(result, figure), figure) for figure in figures]
        lines.append("| " + " | ".join([f"`{label}`", *cells]) + " |")
    return "\n".join(lines)


def plot(rows: list[Row], figure: str, path: Path) -> None:
    values = [value_of(result, figure) or 0 for _, result in rows]
    chart = Figure(figsize=(7, 0.7 + 0.24 * len(rows)), layout="constrained")
    axes = chart.subplots()
    bars = axes.barh([label for label, _ in rows], values)
    axes.bar_label(bars, [text_of(value, figure) for value in values], padding=3)
    axes.set_xlabel(f"{heading(figure)}, on the {rows[0][1].device}")
    axes.invert_yaxis()
    axes.margins(x=0.12, y=0.02)
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "ballast"})  # small and repeatable
    chart.savefig(path, metadata={"Date": None, "Creator": None})


def rewrite(page: Path, results: list[Result]) -> None:
    def answer(request: re.Match[str]) -> str:
        kind, words = request.groups()
        pattern, *figures = words.split()
        rows = select(results, pattern)
        if not rows:
            return request[0]
        if kind == "ranking":
            rows.sort(key=lambda row: -(value_of(row[1], figures[0]) or 0))
        if kind != "plot":
            body = table(rows, figures)
        else:
            figure, file = figures
            plot(rows, figure, page.parent / file)
            body = f"![{heading(figure)}]({file})"
        return f"<!-- {kind} {words} -->\n\n{body}\n\n<!-- end -->"

    page.write_text(REQUEST.sub(answer, page.read_text(encoding="utf-8")), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="what benchmark/run --out wrote")
    parser.add_argument("pages", type=Path, nargs="+")
    arguments = parser.parse_args()
    results = read_results(arguments.folder)
    for page in arguments.pages:
        rewrite(page, results)


if __name__ == "__main__":
    main()
