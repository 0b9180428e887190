"""Runs the tools on results whose answers are known."""

import json
import tempfile
import unittest
from pathlib import Path

import best_policies
import check_counts
import write_figures
from results import Result, read_results


def timed(name: str, seconds: float) -> Result:
    return Result(name, "GPU", {"seconds": seconds})


def counted(name: str, sectors: int) -> Result:
    figures = {"launches": 1.0, "host_waits": 0.0, "sectors": sectors, "warp_instructions": 9.0}
    return Result(name, "emulator", figures)


class Tools(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def test_the_emulator_has_no_times(self) -> None:
        row = {"name": "a/b/iterations:2/manual_time", "real_time": 3.0, "time_unit": "ms"}
        for device in ("GPU", "emulator"):
            report = {"context": {"device": device}, "benchmarks": [row]}
            (self.folder / f"{device}.json").write_text(json.dumps(report), encoding="utf-8")
        (self.folder / "filtered.json").touch()
        gpu, emulator = read_results(self.folder)
        self.assertEqual((gpu.name, gpu.figures["seconds"]), ("a/b", 0.003))
        self.assertNotIn("seconds", emulator.figures)

    def test_a_checkup_gives_its_benchmarks_that_were_right(self) -> None:
        right = {"name": "right", "real_time": 2.0, "time_unit": "s"}
        wrong = {**right, "name": "wrong", "error_occurred": True}
        report = {"context": {"device": "GPU"}, "benchmarks": [right, wrong]}
        steps = [{"name": "build"}, {"name": "benchmark_a", "results": report}]
        (self.folder / "results.json").write_text(json.dumps({"steps": steps}), encoding="utf-8")
        self.assertEqual([result.name for result in read_results(self.folder)], ["right"])

    def test_the_best_policy_has_the_least_geometric_mean(self) -> None:
        results = [
            timed("x/small/policy:p<>", 4),
            timed("x/large/policy:p<>", 100),
            timed("x/small/policy:p<q<2>, 8>", 0.5),
            timed("x/large/policy:p<q<2>, 8>", 200),
        ]
        expected = (
            "// 2.00x the speed of p<>, over 2 inputs\n"
            "using tuned_p = ballast::p<ballast::q<2>, 8>;"
        )
        self.assertEqual(best_policies.report(results), [expected])
        self.assertIn("Only a GPU", best_policies.report([counted("x/policy:p<>", 1)])[0])

    def test_counts_may_grow_by_a_tenth(self) -> None:
        record = self.folder / "counts.tsv"
        before = [counted("same", 100), counted("grown", 100), counted("gone", 1)]
        check_counts.write_record(record, check_counts.counts_of(before))
        after = [counted("same", 110), counted("grown", 111), counted("new", 1)]
        self.assertEqual(
            check_counts.complaints(
                check_counts.counts_of(after), check_counts.read_record(record)
            ),
            ["gone did not run", "new has no record", "grown: sectors grew from 100 to 111"],
        )

    def test_a_ranking_puts_the_greatest_first(self) -> None:
        page = self.folder / "page.md"
        page.write_text("<!-- ranking .* sectors -->\n<!-- end -->", encoding="utf-8")
        write_figures.rewrite(page, [counted("a", 1), counted("b", 2)])
        self.assertIn("| `b` | 2 |\n| `a` | 1 |", page.read_text(encoding="utf-8"))

    def test_a_page_gets_its_table_and_plot(self) -> None:
        page = self.folder / "page.md"
        kept = "<!-- table other seconds -->\nold\n<!-- end -->"
        page.write_text(
            "<!-- table x/(.*) seconds sectors sectors/warp_instructions -->\nold\n<!-- end -->\n"
            f"<!-- plot x/(.*) sectors x.svg -->\n<!-- end -->\n{kept}",
            encoding="utf-8",
        )
        write_figures.rewrite(page, [counted("x/a", 999_900), counted("y/b", 1)])
        text = page.read_text(encoding="utf-8")
        self.assertIn("| On the emulator | sectors | sectors / warp instructions |\n", text)
        self.assertIn("| `a` | 1 M | 111 k |\n\n<!-- end -->", text)
        self.assertIn(kept, text)
        self.assertIn(">1 M<", (self.folder / "x.svg").read_text(encoding="utf-8"))


if __name__ == "__main__":
    unittest.main()
