"""How well `explain` points at the source of real rejected submissions."""

import ast
import difflib
import json
import re
import time
from collections import Counter
from pathlib import Path

from common import ask

TOP_LEVEL = "<module>"
# A fix by the author that changes more lines than this does not say where the fault was.
MOST_CHANGED = 12
FURTHER = ["--seed", "77", "--budget", "8s"]


def read(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8-sig", errors="replace").split("\n")


def changed_lines(wrong: list[str], fixed: list[str]) -> list[int]:
    """The lines of code that the author's fix changed, or added something after."""

    def code(lines: list[str]) -> list[tuple[int, str]]:
        bare = (re.sub(r"(?<=\S)\s+", "", line.split("#")[0]).rstrip() for line in lines)
        return [(number, line) for number, line in enumerate(bare, 1) if line]

    old, new = code(wrong), code(fixed)
    matcher = difflib.SequenceMatcher(None, [it[1] for it in old], [it[1] for it in new], False)
    spans = [(start, end) for kind, start, end, _, _ in matcher.get_opcodes() if kind != "equal"]
    return [line for a, b in spans for line, _ in old[a:b] or old[max(a - 1, 0) : max(a, 1)]]


def function_at(lines: list[str], line: int) -> str:
    nodes = ast.walk(ast.parse("\n".join(lines)))
    functions = [it for it in nodes if isinstance(it, ast.FunctionDef)]
    around = [it for it in functions if it.lineno <= line <= (it.end_lineno or 0)]
    return max(around, key=lambda it: it.lineno).name if around else TOP_LEVEL


def fails_further(explain: list[str], scratch: Path) -> bool:
    """Whether a search with another seed finds a fault in the mended copy, or cannot run it."""
    try:
        return bool(ask(*explain, "mended.py", *FURTHER, folder=scratch)["found"])
    except RuntimeError:
        return True


def measure(scratch: Path, submissions: Path) -> None:
    """SUBMISSIONS has folders with wrong/Main.*, fixed/Main.* and a meta.json with `problem`."""
    counts: Counter[str] = Counter()
    for wrong in sorted(submissions.glob("*/wrong/Main.*")):
        folder = wrong.parents[1]
        game = json.loads((folder / "meta.json").read_text())["problem"]
        explain, began = ["explain", "--problem", game, "--solution"], time.perf_counter()
        try:
            found = ask(*explain, wrong, folder=scratch)
        except (json.JSONDecodeError, RuntimeError) as error:
            print(" ", folder.name, "gets no report:", *str(error).split()[:12], flush=True)
            counts.update(["with no report"])
            continue
        seconds = time.perf_counter() - began
        facts = {"submissions": True, "found": found["found"]}
        facts["crashes"] = found.get("verdict") == "RE"
        facts["crashes with a line"] = facts["crashes"] and found["crash"] is not None
        if wrong.suffix == ".py" and found["found"]:
            lines, fix = read(wrong), found["fix"]
            changed = changed_lines(lines, read(folder / "fixed" / wrong.name))
            facts["Python faults"], facts["fixes"] = True, fix is not None
            facts["fix cut by the budget"] = "the search for a fix" in found["cut"]
            if 0 < len(changed) <= MOST_CHANGED:
                right = {function_at(lines, line) for line in changed}
                facts["with a small fix by the author"] = True
                facts["right function first"] = bool(right & set(found["suspects"][:1]))
            facts["function cut by the budget"] = "finding the function to look at" in found["cut"]
            if fix:
                lines[fix["line"] - 1] = fix["after"]
                (scratch / "mended.py").write_text("\n".join(lines))
                facts["fixes that fail a further search"] = fails_further(explain, scratch)
        counts.update({name: int(fact) for name, fact in facts.items()})
        true = [name for name, fact in facts.items() if fact][1:]
        print(f"  {folder.name} {wrong.suffix} {seconds:.0f} s", *true, sep="; ")
        print("     ", found["crash"], found["suspects"], found["fix"], flush=True)
    for name, count in counts.items():
        print(f"{count:4} {name}")
