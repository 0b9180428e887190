"""Reads the JSON files that `benchmark/run --out DIR` and `scripts/checkup DIR` write."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SECONDS_PER_UNIT = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}
RUN_SETTINGS = ("iterations:", "manual_time", "min_time:", "real_time")


@dataclass(frozen=True)
class Result:
    """One benchmark. Its figures hold `seconds`, unless the emulator ran it."""

    name: str
    device: str
    figures: dict[str, float]


def read_reports(folder: Path) -> Iterator[Any]:
    """Google Benchmark's reports: one a file, or one for each benchmark step of a checkup."""
    for path in sorted(folder.glob("*.json")):
        text = path.read_text(encoding="utf-8")
        if not text:
            continue  # The filter matched none of this program's benchmarks.
        content = json.loads(text)
        if "steps" in content:
            yield from (step["results"] for step in content["steps"] if "results" in step)
        else:
            yield content


def read_results(folder: Path) -> list[Result]:
    results = []
    for report in read_reports(folder):
        device = report["context"].get("device", "host")
        for row in report["benchmarks"]:
            if row.get("error_occurred"):
                continue  # A wrong answer has no time.
            parts = [part for part in row["name"].split("/") if not part.startswith(RUN_SETTINGS)]
            figures = {key: value for key, value in row.items() if isinstance(value, (int, float))}
            if device != "emulator":
                figures["seconds"] = row["real_time"] * SECONDS_PER_UNIT[row["time_unit"]]
            results.append(Result("/".join(parts), device, figures))
    return results
