"""`explain` on real rejected submissions to the games, and on their later fixes."""

import collections
import json
import time
from pathlib import Path
from typing import Any

from common import ask


def explain(scratch: Path, folder: Path, problem: str) -> Any:
    source = next(folder.glob("Main.*"))
    try:
        return ask("explain", "--solution", source, "--problem", problem, folder=scratch)
    except RuntimeError as error:
        # A solution that hangs can leave no input tried to its end, which is no verdict.
        if "within the budget" not in str(error):
            raise
        return {"found": False, "tried": 0}


def claim(report: Any) -> str | None:
    """The first thing that the report blames, in the words of the labels."""
    if report.get("fails_everything") or report.get("prints_more"):
        return "everything"
    if report.get("only_large"):
        return "size"
    return next(iter(report.get("situations", [])), None)


def rejected(scratch: Path, folder: Path) -> None:
    """FOLDER has NAME/wrong/Main.*, and NAME/meta.json with `problem` and its labels."""
    counts: collections.Counter[str] = collections.Counter()
    for labels in sorted(folder.glob("*/meta.json")):
        meta, began = json.loads(labels.read_text()), time.perf_counter()
        report = explain(scratch, labels.parent / "wrong", meta["problem"])
        said, causes = claim(report), meta["model_labelled_situations"].split(",")
        result = "silent" if said is None else "right" if said in causes else "wrong"
        counts[result] += 1
        shown = [report.get(it) for it in ["counts", "tried", "slip_turn", "cut"]]
        seconds = time.perf_counter() - began
        print(" ", result, labels.parent.name, said, *shown, f"{seconds:.1f} s", flush=True)
    print(*(f"{counts[it]} {it}" for it in ["right", "silent", "wrong"]), sep=", ")


def accepted(scratch: Path, folder: Path) -> None:
    """The same with NAME/fixed/Main.*, which the judge accepted."""
    every, accused, untried = sorted(folder.glob("*/meta.json")), 0, 0
    for labels in every:
        report = explain(
            scratch, labels.parent / "fixed", json.loads(labels.read_text())["problem"]
        )
        accused += report["found"]
        untried += report["tried"] == 0
        shown = [report.get(it) for it in ["tried", "input", "detail"]]
        print(" ", labels.parent.name, claim(report), *map(repr, shown), flush=True)
    print(f"a failing input was found for {accused} of {len(every)}; no run ended for {untried}")
