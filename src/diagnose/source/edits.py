"""Lists the functions of a Python solution, and small edits of its lines. It runs none of it.

It reads a JSON request on stdin: the `source`, the `lines` to edit and the `types` of variables.
Each edit replaces one whole line, and has a cost: the lower, the more usual the slip that it mends.
"""

from __future__ import annotations

import ast
import functools
import json
import re
import sys
from collections.abc import Iterator

REQUEST = json.loads(sys.stdin.buffer.read())
LINES: list[str] = REQUEST["source"].split("\n")
TYPES: dict[str, str] = REQUEST["types"]
TREE = ast.parse(REQUEST["source"])
PARENTS = {child: node for node in ast.walk(TREE) for child in ast.iter_child_nodes(node)}
NAMES = [node for node in ast.walk(TREE) if isinstance(node, ast.Name)]
INDEXED = {
    it.id
    for it in NAMES
    if getattr(PARENTS[it], "value", None) is it and isinstance(PARENTS[it], ast.Subscript)
}
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
LOOPS = (ast.For, ast.While)

OPERATORS = {
    "<": "<= > >= != ==",
    "<=": "< >= > ==",
    ">": ">= < <= != ==",
    ">=": "> <= < ==",
    "==": "!= <= >= < >",
    "!=": "== < >",
    "+": "- *",
    "-": "+",
    "*": "+ ** //",
    "**": "*",
    "/": "// *",
    "//": "/ % *",
    "%": "//",
    "+=": "-= =",
    "-=": "+= =",
    "*=": "+= =",
    "=": "+= -=",
    "and": "or",
    "or": "and",
    "&": "|",
    "|": "&",
}
PAIRS = [("min", "max"), ("any", "all"), ("pop", "popleft"), ("append", "appendleft")]
PAIRS += [("True", "False"), ("break", "continue"), ("bisect_left", "bisect_right")]
PAIRS += [("floor", "ceil"), ("in", "not in")]
OPPOSITES = dict(PAIRS) | {b: a for a, b in PAIRS}
# How many other variables are tried in the place of one.
MOST_NAMES = 12

# The cost, the line's number, and its new text.
Edits = Iterator[tuple[float, int, str]]


def span(node: ast.expr | ast.stmt) -> tuple[int, int]:
    """Where `node` starts and ends on its first line, in characters."""
    line = LINES[node.lineno - 1].encode()
    end = node.end_col_offset if node.end_lineno == node.lineno else None
    return len(line[: node.col_offset].decode()), len(line[:end].decode())


def text(node: ast.expr | ast.stmt) -> str:
    return LINES[node.lineno - 1][slice(*span(node))]


def put(cost: float, line: int, start: int, end: int, new: str) -> Edits:
    yield cost, line, LINES[line - 1][:start] + new + LINES[line - 1][end:]


def replace(cost: float, node: ast.expr | ast.stmt, *texts: str) -> Edits:
    for new in texts if node.end_lineno == node.lineno else []:
        yield from put(cost, node.lineno, *span(node), new)


def indent(node: ast.stmt) -> str:
    line = LINES[node.lineno - 1]
    return line[: len(line) - len(line.lstrip())]


def around(node: ast.AST, kinds: tuple[type, ...]) -> ast.AST:
    """The nearest node of `kinds` that `node` stands in, or else the whole program."""
    node = PARENTS.get(node, TREE)
    return node if node is TREE or isinstance(node, kinds) else around(node, kinds)


SCOPES = {name: around(name, FUNCTIONS) for name in NAMES}


@functools.cache
def visible(scope: ast.AST, line: int) -> list[str]:
    seen = [it for it in NAMES if SCOPES[it] in (scope, TREE) and it.id in TYPES]
    seen.sort(key=lambda it: (SCOPES[it] is not scope, abs(it.lineno - line)))
    arguments = [it.arg for it in scope.args.args] if isinstance(scope, FUNCTIONS) else []
    return list(dict.fromkeys([*(it.id for it in seen), *arguments]))


def nearby(node: ast.Name) -> list[str]:
    """The variables that `node` can see, those used nearest first."""
    return visible(SCOPES[node], node.lineno)


def operator(left: ast.expr, right: ast.expr) -> Edits:
    if left.lineno != right.lineno:
        return
    start = span(left)[1]
    found = re.search(r"[^\s()]+( in\b)?", LINES[left.lineno - 1][start : span(right)[0]])
    if found:
        others = [OPPOSITES[found[0]]] if found[0] in OPPOSITES else []
        for rank, new in enumerate(others or OPERATORS.get(found[0], "").split()):
            yield from put(
                1 + rank / 2, left.lineno, start + found.start(), start + found.end(), new
            )


def swap(a: ast.expr, b: ast.expr) -> Edits:
    if a.lineno == b.end_lineno:
        between = LINES[a.lineno - 1][span(a)[1] : span(b)[0]]
        yield from put(2, a.lineno, span(a)[0], span(b)[1], text(b) + between + text(a))


def of_name(node: ast.Name) -> Edits:
    parent, kind = PARENTS[node], TYPES.get(node.id)
    if node.id in OPPOSITES:
        yield from replace(1, node, OPPOSITES[node.id])
    if kind in ("function", "module", "type") or (kind is None and node.id not in nearby(node)):
        return
    alike = [it for it in nearby(node) if it != node.id and TYPES.get(it) == kind]
    for rank, name in enumerate(alike[:MOST_NAMES]):
        # Names such as nx and ny, or x and nx, are the ones that get mixed up.
        differences = sum(a != b for a, b in zip(name, node.id))
        is_twin = name in (node.id[1:], node.id[:-1]) or node.id in (name[1:], name[:-1])
        is_twin |= len(name) == len(node.id) and differences == 1
        yield from replace((1.5 if is_twin else 2.5) + rank / 6, node, name)
    if node.id in INDEXED and not isinstance(parent, (ast.Subscript, ast.Attribute, ast.Call)):
        numbers = [it for it in nearby(node) if TYPES.get(it) == "int"]
        yield from replace(2, node, *(f"{node.id}[{it}]" for it in numbers[:MOST_NAMES]))
    if kind == "list" and isinstance(parent, (ast.Assign, ast.For)):
        yield from replace(2, node, f"{node.id}[:]")


def of_expression(node: ast.expr) -> Edits:
    parent = PARENTS[node]
    if isinstance(node, ast.Name):
        yield from of_name(node)
    elif isinstance(node, ast.Constant) and isinstance(node.value, bool):
        yield from replace(1, node, str(not node.value))
    elif isinstance(node, ast.Constant) and isinstance(node.value, int):
        yield from replace(1, node, str(node.value + 1), str(node.value - 1))
        yield from replace(2.5, node, "0", "1", str(-node.value))
    elif isinstance(node, ast.Attribute) and node.attr in OPPOSITES:
        yield from replace(1, node, text(node)[: -len(node.attr)] + OPPOSITES[node.attr])
    elif isinstance(node, ast.UnaryOp):
        yield from replace(1.5, node, text(node.operand))
    elif isinstance(node, ast.BinOp):
        yield from operator(node.left, node.right)
        yield from replace(2, node, text(node.left), text(node.right))
    elif isinstance(node, ast.Compare):
        for left, right in zip([node.left, *node.comparators], node.comparators):
            yield from operator(left, right)
    elif isinstance(node, ast.BoolOp):
        for left, right in zip(node.values, node.values[1:]):
            yield from operator(left, right)
            if left.lineno == right.end_lineno:
                yield from put(2, left.lineno, span(left)[0], span(right)[0], "")
                yield from put(2, left.lineno, span(left)[1], span(right)[1], "")
    elif isinstance(node, (ast.Call, ast.Tuple, ast.List)):
        items = node.args if isinstance(node, ast.Call) else node.elts
        for left, right in zip(items, items[1:]):
            yield from swap(left, right)
    elif isinstance(node, ast.Subscript) and isinstance(node.value, ast.Subscript):
        yield from swap(node.value.slice, node.slice)

    if isinstance(node, ast.Constant) and not isinstance(parent, ast.Assign):
        return
    is_range = isinstance(parent, ast.Call) and text(parent.func) == "range"
    is_index = isinstance(parent, ast.Subscript) and node is parent.slice
    if is_range or isinstance(parent, ast.Slice) or is_index:
        yield from replace(3 if is_index else 1.5, node, f"{text(node)} + 1", f"{text(node)} - 1")
    elif isinstance(parent, ast.Tuple) and isinstance(node, (ast.Name, ast.Subscript)):
        yield from replace(2.5, node, f"-{text(node)}")
    elif isinstance(parent, ast.Assign) and node is parent.value:
        # A search for a minimum may start too low.
        if (
            isinstance(node, (ast.Constant, ast.BinOp))
            and TYPES.get(text(parent.targets[0])) == "int"
        ):
            yield from replace(2, node, "10**18")


def flags() -> list[str]:
    """The lists whose items the program tests for truth, each with `{}` for the index."""
    tests = [it.test for it in ast.walk(TREE) if isinstance(it, ast.If)]
    tests += [part for it in tests if isinstance(it, ast.BoolOp) for part in it.values]
    found = []
    for test in tests:
        indexes = {text(it.slice) for it in ast.walk(test) if isinstance(it, ast.Subscript)}
        index = next((it for it in sorted(indexes) if it.isidentifier()), None)
        names = {it.id for it in ast.walk(test) if isinstance(it, ast.Name)}
        if index and len(names) == 2 and test.lineno == test.end_lineno:
            found.append(text(test).replace(f"[{index}]", "[{}]"))
    return list(dict.fromkeys(found))


FLAGS = flags()


def of_statement(node: ast.stmt) -> Edits:
    line, parent = LINES[node.lineno - 1], PARENTS[node]
    blocks = [getattr(parent, it, []) for it in ("body", "orelse", "finalbody")]
    block: list[ast.stmt] = next((it for it in blocks if node in it), [node])
    is_in_loop = isinstance(around(node, LOOPS + FUNCTIONS), LOOPS)
    starts_line = span(node)[0] == len(indent(node))
    if isinstance(node, ast.Assign):
        yield from operator(node.targets[0], node.value)
    elif isinstance(node, ast.AugAssign):
        yield from operator(node.target, node.value)
    elif isinstance(node, (ast.Break, ast.Continue)):
        yield from replace(1, node, OPPOSITES[text(node)])
    elif isinstance(node, (ast.If, ast.While)):
        yield from replace(2.5, node.test, f"not ({text(node.test)})")
        word = text(node).split()[0].split("(")[0]
        for other in {"if": ["elif", "while"], "elif": ["if"], "while": ["if"]}.get(word, []):
            yield 1.5, node.lineno, line.replace(word, other, 1)
    if not starts_line:
        return

    if isinstance(parent, ast.For) and node is parent.body[0]:
        # A loop may have to pass over items that other loops pass over.
        for target in (it.id for it in ast.walk(parent.target) if isinstance(it, ast.Name)):
            for test in (it.replace("[{}]", f"[{target}]") for it in FLAGS):
                opposite = test[4:] if test.startswith("not ") else f"not {test}"
                for guard in (test, opposite):
                    yield 2, node.lineno, f"{indent(node)}if {guard}: continue\n{line}"
    if node.end_lineno != node.lineno or hasattr(node, "body"):
        return
    yield 1.5, node.lineno, "" if len(block) > 1 else f"{indent(node)}pass"
    if node is block[-1] and isinstance(parent, ast.stmt) and not isinstance(parent, FUNCTIONS):
        endings = ["break", "continue"] if is_in_loop else []
        for word in endings + ["return"] * (around(node, FUNCTIONS) is not TREE):
            yield 2, node.lineno, f"{line}\n{indent(node)}{word}"
        yield 2, node.lineno, indent(parent) + line.lstrip()
    above = block[block.index(node) - 1]
    if node is not block[0] and isinstance(above, (ast.If, *LOOPS)):
        yield 2, node.lineno, indent((above.orelse or above.body)[-1]) + line.lstrip()


def main() -> None:
    wanted = set(REQUEST["lines"])
    costs: dict[tuple[int, str], float] = {}
    for node in ast.walk(TREE):
        # Positions within an f-string are wrong before Python 3.12.
        if getattr(node, "lineno", 0) not in wanted or around(node, (ast.JoinedStr,)) is not TREE:
            continue
        edits = of_expression(node) if isinstance(node, ast.expr) else iter(())
        for cost, line, after in of_statement(node) if isinstance(node, ast.stmt) else edits:
            if after != LINES[line - 1]:
                costs[line, after] = min(cost, costs.get((line, after), cost))
    functions = [
        {"name": it.name, "first": it.body[0].lineno, "last": it.end_lineno}
        for it in ast.walk(TREE)
        if isinstance(it, FUNCTIONS)
    ]
    listed = [{"line": line, "after": after, "cost": cost} for (line, after), cost in costs.items()]
    json.dump({"functions": functions, "edits": listed}, sys.stdout)


main()
