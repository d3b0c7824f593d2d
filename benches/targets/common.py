"""What the target benchmarks share."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
SIMGRADE = os.environ.get("SIMGRADE", str(ROOT / "target/release/simgrade"))
GAMES = ["rudolph", "hide-and-seek"]
Words = Sequence[str | Path]


def run(words: Words, folder: Path | None = None) -> str:
    return subprocess.run(words, cwd=folder, check=True, capture_output=True, text=True).stdout


def ask(*words: str | Path, folder: Path | None = None) -> Any:
    """The JSON report of a simgrade command, which may find a fault but must not break."""
    command = [SIMGRADE, *words, "--json", "-"]
    done = subprocess.run(command, cwd=folder, check=False, capture_output=True, text=True)
    if done.returncode > 1:
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout)


def generate(out: Path, count: int, size: str, *games: str) -> None:
    run([SIMGRADE, "generate", *games, "--out", out, "--count", str(count), "--size", size])


def flatten(folder: Path) -> None:
    """Moves every file below `folder` into it, since the yardstick reads one folder."""
    for inner in list(folder.iterdir()):
        for file in list(inner.iterdir()):
            file.rename(folder / f"{inner.name}-{file.name}")
        inner.rmdir()


def compile_c(source: str, program: Path) -> Path:
    program.with_suffix(".c").write_text(source)
    run(["cc", "-O2", "-pthread", "-o", program, program.with_suffix(".c")])
    return program


def race(commands: Sequence[Words], rounds: int, folder: Path) -> list[float]:
    """The median wall seconds of each command, run in turns after one warm-up."""
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(rounds + 1):
        for words, taken in zip(commands, times, strict=True):
            began = time.perf_counter()
            run(words, folder)
            taken.append(time.perf_counter() - began)
    return [statistics.median(taken[1:]) for taken in times]


def peak_mib(words: Words, folder: Path) -> float:
    """The peak memory of a command and its children, by GNU time."""
    timed = ["/usr/bin/time", "-f", "%M", *words]
    done = subprocess.run(timed, cwd=folder, check=False, capture_output=True, text=True)
    return int(done.stderr.split()[-1]) / 1024
