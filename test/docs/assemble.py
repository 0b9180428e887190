"""Joins the C++ blocks of Markdown pages into one CUDA source file, on standard output.

Each block goes into a namespace inside its page's, where givens.cuh declares the names that the
page takes for granted. Definitions stay at namespace scope. The other paragraphs become the body of
a function, or of a kernel if they declare shared memory.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

BLOCK = re.compile(r"^```cpp\n(.*?)^```$", re.DOTALL | re.MULTILINE)
DEFINITION = re.compile(r"(//.*\n)*(struct|template|__global__|\w[\w:<> ]* \w+\([^;]*\) \{\n)")
STATEMENT = re.compile(r"(for|if|while|const auto) ")


def paragraphs(code: str, first_line: int) -> Iterator[tuple[int, str]]:
    """Splits at the blank lines that lie outside all braces."""
    start, lines = first_line, ""
    for number, line in enumerate([*code.splitlines(keepends=True), "\n"], first_line):
        if line.strip() or lines.count("{") > lines.count("}"):
            lines += line
            continue
        if lines:
            yield start, lines
        start, lines = number + 1, ""


def assemble(page: Path) -> tuple[list[str], list[str]]:
    """Returns the page's #include lines, and the rest of its code."""
    text = page.read_text(encoding="utf-8")
    includes, code = [], []
    for block in BLOCK.finditer(text):
        first_line = text.count("\n", 0, block.start(1)) + 1
        definitions, body = "", ""
        for line, paragraph in paragraphs(block[1], first_line):
            located = f'#line {line} "{page}"\n{paragraph}'
            if paragraph.startswith("#include"):
                includes.append(paragraph)
            elif DEFINITION.match(paragraph) and not STATEMENT.match(paragraph):
                definitions += located
            else:
                body += located
        function = "__global__ void" if "__shared__" in body else "void"
        code.append(
            f"namespace docs::{page.stem.lower().replace('-', '_')}_page::line_{first_line} {{\n"
            f"{definitions}{function} body() {{\n{body}}}\n}}\n"
        )
    return includes, code


def main() -> None:
    pages = [assemble(Path(name)) for name in sys.argv[1:]]
    print(*(line for includes, _ in pages for line in includes), sep="")
    print('#include "test/docs/givens.cuh"')
    print(*(block for _, code in pages for block in code), sep="")


if __name__ == "__main__":
    main()
