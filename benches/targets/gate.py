"""How often the speed gate trips, on identical code and on known slowdowns."""

import collections
import statistics
import subprocess
import sys
import time
from pathlib import Path

from common import ROOT, ask, compile_c, generate, run

# A chain of multiplications, whose length is fitted to the machine.
WORK = """#include <stdio.h>
int main() {
    long n; scanf("%ld", &n);
    unsigned long x = 1;
    for (long i = STEPS; i > 0; i--) { x = x * 69069 + 1; asm("" : "+r"(x)); }
    printf("%ld\\n", n);
}"""

# The built-ins are slowed by solving again, for a twentieth of the repeats or for all of them.
REPEAT = "for _ in 0..repeats {"
SLOWER = "for _ in 0..repeats + (repeats + (started.elapsed().subsec_nanos() % 20)) / 20 {"
ONE_CASE = "for _ in 0..repeats * if text == include_bytes!({:s}) {{ 2 }} else {{ 1 }} {{"


def trials(name: str, count: int, words: list[str], folder: Path, busy: bool = False) -> None:
    hog = subprocess.Popen([sys.executable, "-c", "while True: pass"]) if busy else None
    try:
        results, seconds = [], []
        for _ in range(count):
            began = time.perf_counter()
            report = ask("bench", *words, folder=folder)
            results.append(report["comparison"])
            seconds.append(time.perf_counter() - began)
    finally:
        if hog:
            hog.kill()
    outcomes = dict(collections.Counter(result["outcome"] for result in results))
    ratio = statistics.median(result["ratio"] for result in results)
    took = f"median {statistics.median(seconds):.1f} s, longest {max(seconds):.1f} s"
    print(f"{name}: {outcomes}, median ratio {ratio:.3f}, {took}", flush=True)


def external(scratch: Path, count: int) -> None:
    """COUNT comparisons of each kind, on 20 cases of a C program of about 3 ms."""
    (scratch / "cases").mkdir()
    for number in range(20):
        for ending in ["in", "out"]:
            (scratch / f"cases/{number}.{ending}").write_text(f"{number}\n")

    def cpu_us(steps: int) -> float:
        compile_c(WORK.replace("STEPS", str(steps)), scratch / "probe")
        rows = ask("bench", "--solution", "probe", "--rounds", "40", folder=scratch)["results"]
        return float(statistics.median(row["cpu_us"] for row in rows))

    start = cpu_us(0)
    per_step = (cpu_us(4_000_000) - start) / 4_000_000
    usual, longer, double = (round((3000 * times - start) / per_step) for times in [1, 1.05, 2])
    kinds = {"old": usual, "same": usual, "slow": longer, "one": f"n ? {usual} : {double}"}
    for name, steps in kinds.items():
        compile_c(WORK.replace("STEPS", str(steps)), scratch / name)
    print(f"a case takes {cpu_us(usual):.0f} us", flush=True)
    same, slow, one = (["--solution", it, "--against", "old"] for it in ["same", "slow", "one"])
    trials("identical", count // 2, same, scratch)
    trials("identical, other core busy", count // 2, same, scratch, busy=True)
    trials("5% slower", count, slow, scratch)
    trials("one case twice as slow", count // 4, one, scratch)


def builtin(scratch: Path, count: int) -> None:
    """COUNT comparisons of each kind with --against-rev, in clones of this repository."""
    generate(scratch / "set", 10, "mixed")
    case = scratch / "set/rudolph/mixed-s1-1.in"
    words = [str(scratch / "set"), "--against-rev", "HEAD"]
    kinds = [("identical", REPEAT, 2), ("5% slower", SLOWER, 1)]
    kinds.append(("one case twice as slow", ONE_CASE.format(f'"{case}"'), 4))
    clone = scratch / "clone"
    run(["git", "clone", ROOT, clone])
    timer = clone / "src/grade/builtin.rs"
    original = timer.read_text()
    for name, loop, share in kinds:
        if REPEAT not in original:
            raise RuntimeError("the timer's loop has changed; update REPEAT")
        timer.write_text(original.replace(REPEAT, loop))
        ask("bench", *words, "--rounds", "2", folder=clone)
        trials(name, count // share, words, clone)
        if loop == REPEAT:
            trials("identical, other core busy", count // share, words, clone, busy=True)
