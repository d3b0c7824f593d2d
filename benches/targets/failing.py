"""Large sets that mostly fail, against the same sets when they pass."""

import shutil
import subprocess
import time
from pathlib import Path
from statistics import median

from batches import ADD, grade
from common import Words, compile_c, flatten, generate, peak_mib


def spoil(right: Path, wrong: Path) -> None:
    """Copies a set, and makes nine expected files in ten wrong."""
    shutil.copytree(right, wrong)
    for number, file in enumerate(sorted(wrong.glob("*.out"))):
        if number % 10:
            file.write_text(f"9{file.read_text()}")


def seconds(words: Words, code: int, folder: Path) -> float:
    began = time.perf_counter()
    done = subprocess.run(words, cwd=folder, check=False, capture_output=True, text=True)
    if done.returncode != code:
        raise RuntimeError(done.stderr)
    return time.perf_counter() - began


def measure(scratch: Path) -> None:
    """Sets in which nine cases in ten fail, against the same sets when all pass."""
    generate(scratch / "games", 10_000, "small")
    flatten(scratch / "games")
    (scratch / "sums").mkdir()
    for number in range(1000):
        (scratch / f"sums/{number}.in").write_text(f"{number} 1\n")
        (scratch / f"sums/{number}.out").write_text(f"{number + 1}\n")
    add: Words = ["--solution", compile_c(ADD, scratch / "add")]
    sets: list[tuple[str, str, Words]] = [
        ("20,000 built-in", "games", []),
        ("1,000 C", "sums", add),
    ]
    for title, name, flags in sets:
        spoil(scratch / name, scratch / f"{name}-wrong")
        good, bad = grade(name, *flags), grade(f"{name}-wrong", *flags)
        pairs = [(seconds(bad, 1, scratch), seconds(good, 0, scratch)) for _ in range(11)]
        failing, passing = (median(times) * 1e3 for times in zip(*pairs, strict=True))
        print(
            f"{title} cases: failing {failing:.0f} ms, passing {passing:.0f} ms, "
            f"{failing / passing:.2f}x, {peak_mib(bad, scratch):.0f} MiB"
        )
