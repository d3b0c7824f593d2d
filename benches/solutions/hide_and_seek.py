"""Hide-and-Seek as a candidate might write it. Each argument switches one fault on."""

import sys

FAULTS = set(sys.argv[1:])
STEPS = [(-1, 0), (0, 1), (1, 0), (0, -1)]

numbers = iter(map(int, sys.stdin.read().split()))
size, count, tree_count, turns = (next(numbers) for _ in range(4))
runners = [(next(numbers), next(numbers), next(numbers)) for _ in range(count)]
trees = {(next(numbers), next(numbers)) for _ in range(tree_count)}
out = [leg % 4 for leg in range(2 * size) for _ in range(leg // 2 + 1)][: size * size - 1]
if "spiral-mirrored" in FAULTS:
    out = [-facing % 4 for facing in out]
if "starts-upward" in FAULTS:
    runners = [(row, column, d % 2) for row, column, d in runners]
tour = out + [(facing + 2) % 4 for facing in reversed(out)]
centre = seeker = (size // 2 + 1, size // 2 + 1)
taken = score = 0


def ahead(cell: tuple[int, int], facing: int, cells: int = 1) -> tuple[int, int]:
    return cell[0] + STEPS[facing][0] * cells, cell[1] + STEPS[facing][1] * cells


def run(row: int, column: int, facing: int) -> list[tuple[int, int, int]]:
    reach = 2 if "short-range" in FAULTS else 3
    if abs(row - seeker[0]) + abs(column - seeker[1]) > reach:
        return [(row, column, facing)]
    bounced = not all(1 <= at <= size for at in ahead((row, column), facing))
    turned = (facing + 2) % 4 if bounced else facing
    to = ahead((row, column), turned)
    if to == seeker and not (bounced and "bounce-ignores-seeker" in FAULTS):
        if "blocked-vanishes" in FAULTS:
            return []
        return [(row, column, (turned + 2) % 4 if "blocked-turns" in FAULTS else turned)]
    if bounced and "bounce-waits" in FAULTS:
        return [(row, column, turned)]
    return [(*to, facing if "bounce-not-kept" in FAULTS else turned)]


for turn in range(1, turns + 1):
    runners = [moved for runner in runners for moved in run(*runner)]
    if taken == len(out) and "no-return" in FAULTS:
        seeker, taken = centre, 0
    step = tour[taken]
    seeker, taken = ahead(seeker, step), (taken + 1) % len(tour)
    late = taken in (0, len(out)) and "late-turn-at-ends" in FAULTS
    late |= taken == len(out) and "no-return" in FAULTS
    if taken == 0 and "one-lap-only" in FAULTS:
        break
    nearest = int("sight-skips-own" in FAULTS)
    for cells in range(nearest, size if "sight-unlimited" in FAULTS else nearest + 3):
        cell = ahead(seeker, step if late else tour[taken], cells)
        if "sight-wraps" in FAULTS:
            cell = ((cell[0] - 1) % size + 1, (cell[1] - 1) % size + 1)
        if cell in trees and not (cells == 0 and "own-cell-ignores-tree" in FAULTS):
            if "tree-blocks-view" in FAULTS:
                break
            continue
        left = [runner for runner in runners if runner[:2] != cell]
        caught = len(runners) - len(left)
        score += turn * (min(caught, 1) if "one-per-cell" in FAULTS else caught)
        runners = left
print(score)
