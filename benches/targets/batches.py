"""Whole runs against a yardstick that only reads the files, or only starts the program."""

import os
import shutil
import time
from pathlib import Path

from common import SIMGRADE, Words, compile_c, flatten, generate, peak_mib, race

ADD = '#include <stdio.h>\nint main() { int a, b; scanf("%d %d", &a, &b); printf("%d\\n", a + b); }'
LINES = """#include <stdio.h>
int main() { long n; scanf("%ld", &n); while (n--) fputs("123456789 \\n", stdout); }"""


def grade(*words: str | Path) -> Words:
    return [SIMGRADE, "grade", "-j", "2", *words]


def batch(scratch: Path, yardstick: Path) -> None:
    """YARDSTICK is a C file whose program takes DIR JOBS and reads every file."""
    floor = compile_c(yardstick.read_text(), scratch / "floor")
    generate(scratch / "set", 10_000, "small")
    flatten(scratch / "set")
    ours, theirs = race([grade("set"), [floor, "set", "2"]], 21, scratch)
    print(f"20,000 cases: {ours * 1e3:.0f} ms, reading {theirs * 1e3:.0f} ms, {ours / theirs:.2f}x")


def scale(scratch: Path) -> None:
    """100,000 cases against 10,000, in one folder and in 1,000."""
    for name, count in [("few", 5_000), ("many", 50_000)]:
        generate(scratch / name, count, "small")
        flatten(scratch / name)
    for layout in ["one folder", "1,000 folders"]:
        few, many = race([grade("few"), grade("many")], 9, scratch)
        memory = peak_mib(grade("many"), scratch)
        print(f"{layout}: {few:.3f} s and {many:.3f} s, {many / few:.1f}x, {memory:.0f} MiB")
        for top in [scratch / "few", scratch / "many"]:
            for file in list(top.glob("*.*")):
                folder = top / str(int(file.stem.split("-")[-1]) % 1000)
                folder.mkdir(exist_ok=True)
                file.rename(folder / file.name)


def million(scratch: Path) -> None:
    """1,000,000 cases against 100,000, each in one folder, as hard links to 1,000 of them."""
    generate(scratch / "few", 500, "small")
    flatten(scratch / "few")
    names = [file.name for file in (scratch / "few").iterdir()]
    (scratch / "set").mkdir()
    for copies in [range(100), range(100, 1000)]:
        for copy in copies:
            for name in names:
                os.link(f"{scratch}/few/{name}", f"{scratch}/set/{copy}-{name}")
        began = time.perf_counter()
        memory = peak_mib(grade("set"), scratch)
        seconds = time.perf_counter() - began
        with (scratch / "reports/results.csv").open() as rows:
            passed = sum(",pass,AC," in row for row in rows)
        print(f"{passed:,} cases pass: {seconds:.2f} s, {memory:.0f} MiB")


def external(scratch: Path, yardstick: Path) -> None:
    """YARDSTICK also takes DIR JOBS PROGRAM. `oj test` joins in if it is on PATH."""
    floor, add = (
        compile_c(yardstick.read_text(), scratch / "floor"),
        compile_c(ADD, scratch / "add"),
    )
    (scratch / "set").mkdir()
    for number in range(1000):
        (scratch / f"set/{number}.in").write_text(f"{number} 1\n")
        (scratch / f"set/{number}.out").write_text(f"{number + 1}\n")
    bare: Words = [floor, "set", "2", add]
    ours, theirs = race([grade("set", "--solution", add), bare], 15, scratch)
    print(f"1,000 cases: {ours:.3f} s, starting {theirs:.3f} s, {ours / theirs:.2f}x")
    if shutil.which("oj"):
        oj = ["oj", "test", "-d", "set", "-j", "2", "-c", str(add)]
        *others, theirs = race([oj, [*oj, "--gnu-time", "none"], bare], 2, scratch)
        for name, taken in zip(["oj test", "oj test without memory"], others, strict=True):
            print(f"{name}: {taken:.2f} s, {taken / theirs:.1f}x")


def memory(scratch: Path) -> None:
    """The grader's peak memory on large outputs, whose spacing differs from the expected."""
    program = compile_c(LINES, scratch / "lines")
    for megabytes, limit in [(300, "64MiB"), (300, "1GiB"), (50, "64MiB")]:
        lines = megabytes * 100_000
        (scratch / "1.in").write_text(f"{lines}\n")
        (scratch / "1.out").write_text("123456789\n" * lines)
        peak = peak_mib(grade("1.in", "--solution", program, "--output-limit", limit), scratch)
        verdict = (scratch / "reports/results.csv").read_text().splitlines()[1].split(",")[4]
        print(f"{megabytes} MB under a limit of {limit}: {verdict}, {peak:.1f} MiB")
