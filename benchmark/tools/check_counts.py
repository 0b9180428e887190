"""Fails if a benchmark's counts on the emulator have grown by over a tenth of their record."""

import argparse
import csv
import sys
from pathlib import Path

from results import Result, read_results

COUNTS = ("launches", "host_waits", "sectors", "warp_instructions")
ALLOWED_GROWTH = 1.1

Counts = dict[str, dict[str, int]]


def counts_of(results: list[Result]) -> Counts:
    return {
        result.name: {count: round(result.figures[count]) for count in COUNTS}
        for result in results
        if result.device == "emulator" and COUNTS[0] in result.figures
    }


def read_record(path: Path) -> Counts:
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return {row["benchmark"]: {count: int(row[count]) for count in COUNTS} for row in rows}


def write_record(path: Path, counts: Counts) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(("benchmark", *COUNTS))
        writer.writerows((name, *values.values()) for name, values in counts.items())


def complaints(found: Counts, recorded: Counts) -> list[str]:
    lines = [f"{name} did not run" for name in recorded if name not in found]
    lines += [f"{name} has no record" for name in found if name not in recorded]
    for name in sorted(found.keys() & recorded.keys()):
        lines += [
            f"{name}: {count} grew from {recorded[name][count]} to {value}"
            for count, value in found[name].items()
            if value > ALLOWED_GROWTH * recorded[name][count]
        ]
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="what benchmark/run --out wrote")
    parser.add_argument("record", type=Path)
    parser.add_argument("--update", action="store_true", help="write the record instead")
    arguments = parser.parse_args()

    found = counts_of(read_results(arguments.folder))
    if arguments.update:
        write_record(arguments.record, found)
    elif lines := complaints(found, read_record(arguments.record)):
        sys.exit("\n".join([*lines, "If that is meant, run this again with --update."]))


if __name__ == "__main__":
    main()
