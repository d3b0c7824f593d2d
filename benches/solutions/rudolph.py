"""Rudolph's Rebellion as a candidate might write it. Each argument switches one fault on."""

import sys

FAULTS = set(sys.argv[1:])
Cell = tuple[int, int]

numbers = iter(map(int, sys.stdin.read().split()))
size, turns, count, c, d, row, column = (next(numbers) for _ in range(7))
deer = (row, column)
cells = {next(numbers): (next(numbers), next(numbers)) for _ in range(count)}
order = list(cells) if "input-order" in FAULTS else sorted(cells)
scores = dict.fromkeys(sorted(cells), 0)
wakes = dict.fromkeys(cells, 0)
ghosts: list[int] = []
landed_off: list[Cell] = []
steps = [(-1, 0), (0, 1), (1, 0), (0, -1)]
if "up-down-left-right" in FAULTS:
    steps = [(-1, 0), (1, 0), (0, -1), (0, 1)]


def distance(cell: Cell) -> int:
    return (cell[0] - deer[0]) ** 2 + (cell[1] - deer[1]) ** 2


def inside(cell: Cell) -> bool:
    return 1 <= cell[0] <= size and 1 <= cell[1] <= size


def fly(santa: int, step: Cell, strength: int, turn: int) -> None:
    scores[santa] += strength
    del cells[santa]
    to = (deer[0] + step[0] * strength, deer[1] + step[1] * strength)
    pushes = 0
    while inside(to):
        under = next((other for other, cell in cells.items() if cell == to), None)
        cells[santa] = to
        if under is None:
            return
        del cells[under]
        pushes += 1
        if "chain-stuns" in FAULTS:
            wakes[under] = turn + 2
        if "push-scores" in FAULTS:
            scores[under] += 1
        if "long-chain-loses" in FAULTS and pushes == 2:
            return
        far = strength if "push-flies" in FAULTS else 1
        santa, to = under, (to[0] + step[0] * far, to[1] + step[1] * far)
    landed_off.append(to)
    if pushes and "chain-survives" in FAULTS:
        ghosts.append(santa)
    if pushes and "push-out-crashes" in FAULTS:
        raise IndexError(to)
    while pushes and "push-out-loops" in FAULTS:
        pass


def rank(santa: int) -> tuple[int, int, int, int]:
    cell = cells[santa]
    by_row = cell[0] if "tie-small-row" in FAULTS else -cell[0]
    return distance(cell), by_row, 0 if "tie-no-column" in FAULTS else -cell[1], santa


def move_santa(santa: int, turn: int) -> None:
    here = cells[santa]
    options = [(here[0] + step[0], here[1] + step[1]) for step in steps]
    if "no-detour" in FAULTS:
        options = [min(options, key=distance)]
    options = [cell for cell in options if inside(cell) and cell not in cells.values()]
    if "must-move" not in FAULTS:
        options = [cell for cell in options if distance(cell) < distance(here)]
    cells[santa] = min(options, key=distance, default=here)
    if cells[santa] == deer:
        wakes[santa] = turn + (3 if "own-hit-long-stun" in FAULTS else 2)
        strength = 2 if d == 1 and "pushes-himself" in FAULTS else d
        scores[santa] += d - strength
        fly(santa, (here[0] - deer[0], here[1] - deer[1]), strength, turn)


for turn in range(1, turns + 1):
    target = min(cells, key=rank)
    goal = cells[target]
    if "small-infinity" in FAULTS and distance(goal) >= size * size:
        goal = deer
    if "infinity-2500" in FAULTS and distance(goal) >= 2500:
        goal = deer
    if "targets-the-out" in FAULTS:
        goal = min([goal, *landed_off], key=distance)
    step = ((goal[0] > deer[0]) - (goal[0] < deer[0]), (goal[1] > deer[1]) - (goal[1] < deer[1]))
    deer = (deer[0] + step[0], deer[1] + step[1])
    if deer == cells[target]:
        stunned = wakes[target] > turn
        if not (stunned and "stun-not-renewed" in FAULTS):
            wakes[target] = 2 + (wakes[target] if stunned and "stun-stacks" in FAULTS else turn)
        fly(target, step, c, turn)
    for santa in order:
        if santa in cells and wakes[santa] <= turn:
            move_santa(santa, turn)
    for santa in [*cells, *ghosts]:
        scores[santa] += 1
    if not cells and "never-ends" not in FAULTS:
        break
if "short-array" in FAULTS and count > 12:
    scores[count] = -1
print(*scores.values())
