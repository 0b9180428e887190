"""Prints the fastest policy of each sweep as C++. A sweep's benchmarks end in /policy:TYPE."""

import argparse
import re
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean

from results import Result, read_results

SecondsByInput = dict[str, float]


def qualified(policy: str) -> str:
    return re.sub(r"\b([a-z_]\w*)", r"ballast::\1", policy)


def best_as_cpp(family: str, policies: dict[str, SecondsByInput]) -> str:
    """The first policy is the default. Only inputs that all of them ran are compared."""
    inputs = set.intersection(*(set(times) for times in policies.values()))
    if not inputs:
        return f"// {family}: no input ran with every policy"
    means = {
        policy: geometric_mean(times[name] for name in inputs) for policy, times in policies.items()
    }
    first = next(iter(means))
    best = min(means, key=means.__getitem__)
    return (
        f"// {means[first] / means[best]:.2f}x the speed of {first}, over {len(inputs)} inputs\n"
        f"using tuned_{family} = {qualified(best)};"
    )


def report(results: list[Result]) -> list[str]:
    swept = [result for result in results if "/policy:" in result.name]
    if any(result.device == "emulator" for result in swept):
        return ["// Only a GPU can rank policies, as a count is not a time."]
    families: dict[str, dict[str, SecondsByInput]] = defaultdict(lambda: defaultdict(dict))
    for result in swept:
        name, policy = result.name.split("/policy:")
        families[policy.split("<")[0]][policy][name] = result.figures["seconds"]
    return [best_as_cpp(family, policies) for family, policies in families.items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="what benchmark/run --out wrote")
    for text in report(read_results(parser.parse_args().folder)):
        print(text)


if __name__ == "__main__":
    main()
