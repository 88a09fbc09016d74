"""An expression as the steps that stan/model.stan runs.

That program works on one vector, x. Within a run of steps, all of one length, it can save x and use it again for
nothing. Whatever crosses to another run goes through the memory, which costs a copy.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from typing import Any

import numpy as np

from priorline.algebra.expressions import Expression, ancestors
from priorline.plan.paths import PROGRAM

# These read their arguments from the memory. So does any function of several vectors but the four of arithmetic.
FROM_MEMORY = ("pick", "product", "product_sparse", "total")
ARITHMETIC = ("add", "subtract", "multiply", "divide")


@cache
def operation_numbers() -> dict[str, int]:
    found = re.findall(r"op == (\d+)\) \{ // (\w+)", PROGRAM.read_text(encoding="utf-8"))
    return {name: int(number) for number, name in found}


def operands(x: Expression) -> tuple[Expression, ...]:
    """The arguments that its own run must hold."""
    if x.operation.endswith("_number"):
        return x.arguments[:1]
    elementwise = x.operation in ARITHMETIC or (len(x.arguments) == 1 and x.operation not in FROM_MEMORY)
    return x.arguments if elementwise else ()


def stored_sources(x: Expression) -> list[Expression]:
    """What it reads from the memory. A pick is only a list of places there."""
    read = x.arguments[len(operands(x)) :] if x.operation != "total" else ()
    return [source for a in read for source in (a.arguments if a.operation == "pick" else [a])]


def schedule(root: Expression) -> list[list[Expression]]:
    """Runs, in order. Each value is computed as late as it can be, so that long vectors seldom wait in the memory."""
    depth: dict[int, int] = {root.serial: 0}
    needed = []
    for x in reversed(ancestors([root])):
        if x.serial in depth and x.operation != "coordinates":
            needed.append(x)
            summed = x.arguments if x.operation == "total" else ()
            for step, sources in ((0, operands(x)), (1, stored_sources(x)), (1, summed)):
                for source in sources:
                    depth[source.serial] = max(depth.get(source.serial, 0), depth[x.serial] + step)
    needed.sort(key=lambda x: (-depth[x.serial], x.size, x.serial))
    return [depth_first(list(run)) for _, run in groupby(needed, lambda x: (depth[x.serial], x.size))]


def depth_first(run: list[Expression]) -> list[Expression]:
    """So that a step mostly follows the one that made its argument."""
    waiting, order = {x.serial for x in run}, []
    used = {argument.serial for x in run for argument in operands(x)}
    stack = [(x, False) for x in reversed(run) if x.serial not in used]
    while stack:
        x, ready = stack.pop()
        if ready:
            order.append(x)
        elif x.serial in waiting:
            waiting.remove(x.serial)
            stack += [(x, True), *((argument, False) for argument in operands(x))]
    return order


@dataclass
class Tape:
    """Places, steps and constants are numbered from 1, as in Stan."""

    coordinates: Expression
    runs: list[tuple[int, int, int, int]] = field(default_factory=list)  # length, saves, first and last step
    steps: list[tuple[int, ...]] = field(default_factory=list)
    vectors: list[np.ndarray] = field(default_factory=list)
    matrices: list[np.ndarray] = field(default_factory=list)
    places: list[np.ndarray] = field(default_factory=list)
    largest: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))
    address: dict[int, int] = field(default_factory=dict)
    totals: dict[int, int] = field(default_factory=dict)
    filled: int = 0
    cost: float = 0.0  # Of a gradient, roughly in microseconds. Counted, so that every machine finds the same.

    def step(self, operation: str, *numbers: int) -> None:
        self.steps.append((operation_numbers()[operation], *numbers, 0, 0, 0, 0)[:5])

    def keep(self, among: list[np.ndarray], constant: Any) -> int:
        among.append(np.asarray(constant))
        return len(among)

    def locate(self, x: Expression) -> np.ndarray:
        """Its elements' places in the memory."""
        if x.operation == "pick":
            return np.concatenate([self.locate(source) for source in x.arguments])[x.constant]
        return self.address[x.serial] + np.arange(x.size)

    def reserve(self, x: Expression) -> int:
        self.address[x.serial] = self.filled + 1
        self.filled += x.size
        return self.address[x.serial]

    def load(self, x: Expression) -> None:
        places = self.locate(x)
        if (np.diff(places) == 1).all():
            self.step("slice", places[0], self.keep(self.vectors, [1.0]))
        elif (places == places[0]).all():
            self.step("repeat", places[0])
        else:
            self.step("gather", self.keep(self.places, places))
            self.cost += 0.003 * x.size

    def start(self, x: Expression) -> None:
        """A value that needs no earlier one from its run."""
        if x.operation in ("pick", "coordinates"):
            return self.load(x)
        if x.operation == "total":
            return self.step("total", self.totals[x.serial])
        if x.operation == "constant":
            return self.step("constant", self.keep(self.vectors, x.constant))
        read, matrix = [self.keep(self.places, self.locate(argument)) for argument in x.arguments], x.constant
        if x.operation == "product_sparse":
            indices = (self.keep(self.places, index + 1) for index in (matrix.indices, matrix.indptr))
            self.step("product_sparse", *read, self.keep(self.vectors, matrix.data), *indices)
            self.cost += 0.006 * matrix.nnz
        elif matrix is None:
            self.step(x.operation, *read)
            self.cost += x.size * (2 if x.operation.endswith("tail") else 0.3)
        else:
            self.cost += 0.0003 * matrix.size * (len(matrix) if x.operation == "normal_draw" else 1)
            if x.operation == "product" and matrix is self.largest:
                return self.step("product_largest", *read)
            self.step(x.operation, *read, self.keep(self.matrices, matrix))
        return None

    def data(self) -> dict[str, Any]:
        blocks = [*(vector[:, None] for vector in self.vectors), *self.matrices]
        numbers = np.concatenate([np.zeros(0), *(block.T.ravel() for block in blocks)])
        integers = np.concatenate([np.zeros(0, np.int64), *self.places])
        return {
            "D": self.coordinates.size,
            "T": self.filled,
            "sums": len(self.totals),
            "runs": len(self.runs),
            "S": len(self.steps),
            **dict(zip(("run_length", "run_saves", "run_first", "run_last"), np.array(self.runs).T, strict=True)),
            **dict(zip(("operation", "first", "second", "third", "fourth"), np.array(self.steps).T, strict=True)),
            "V": len(self.vectors),
            "M": len(self.matrices),
            "I": len(self.places),
            "N_numbers": len(numbers),
            "N_integers": len(integers),
            "heights": [block.shape[0] for block in blocks],
            "widths": [block.shape[1] for block in blocks],
            "numbers": numbers,
            "lengths": [len(places) for places in self.places],
            "integers": integers,
            "X_rows": self.largest.shape[0],
            "X_columns": self.largest.shape[1],
            "X": self.largest,
        }


def write_tape(log_density: Expression, coordinates: Expression) -> Tape:
    """Steps that leave the sum of `log_density`, up to a constant, in the program's first total."""
    root = Expression("total", 1, (log_density,), [np.ones(log_density.size)])
    runs = schedule(root)
    steps = [x for run in runs for x in run]
    products = [x.constant for x in steps if x.operation == "product"]
    tape = Tape(coordinates, largest=max(products, key=np.size, default=np.zeros((0, 0))))
    tape.reserve(coordinates)
    terms = defaultdict(list)
    for whole in (x for x in reversed(steps) if x.operation == "total"):
        tape.totals[whole.serial] = len(tape.totals) + 1
        for x, weights in zip(whole.arguments, whole.constant, strict=True):
            terms[x.serial].append((tape.keep(tape.vectors, weights), tape.totals[whole.serial]))
    run_of = {x.serial: number for number, run in enumerate(runs) for x in run}
    stored = {source.serial for x in steps for source in stored_sources(x)}
    stored |= {a.serial for x in steps for a in operands(x) if run_of.get(a.serial) != run_of[x.serial]}
    for run in [[coordinates]] * (coordinates.serial in terms) + runs[:-1]:
        write_run(tape, run, stored - {coordinates.serial}, terms)
    return tape


def write_run(tape: Tape, run: list[Expression], stored: set[int], terms: dict[int, list[tuple[int, int]]]) -> None:
    """`terms` has, for each value that is summed, the numbers of its weights and of their total."""
    first_step, uses = len(tape.steps) + 1, defaultdict(list)
    for place, x in enumerate(run):
        for argument in operands(x):
            uses[argument.serial].append(place)
    saved: dict[int, int] = {}
    held = None

    def hold(x: Expression, place: int) -> None:
        """x has just been computed or loaded. Save it unless the step at `place` is the only one to use it."""
        nonlocal held
        held = x.serial
        if any(use != place for use in uses[held]) or len(uses[held]) > 1:
            tape.step("save", saved.setdefault(held, len(saved) + 1))

    def fetch(x: Expression, place: int) -> None:
        nonlocal held
        if x.serial in saved and held != x.serial:
            tape.step("recall", saved[held := x.serial])
        elif held != x.serial:
            tape.load(x)
            hold(x, place)

    for place, x in enumerate(run):
        operation, needs = x.operation, operands(x)
        if operation in ARITHMETIC:
            a, b = needs
            if reverse := held == b.serial and held != a.serial:
                a, b = b, a
            if b.serial not in saved:
                if held == a.serial:
                    tape.step("save", saved.setdefault(a.serial, len(saved) + 1))
                fetch(b, place)
                if a.serial in saved:
                    a, b, reverse = b, a, not reverse
                else:
                    tape.step("save", saved.setdefault(b.serial, len(saved) + 1))
            fetch(a, place)
            tape.step(operation + "_reversed" * (reverse and operation in ("subtract", "divide")), saved[b.serial])
        elif needs:
            fetch(needs[0], place)
            if operation.endswith("_number"):
                tape.step(operation, tape.locate(x.arguments[1])[0])
            elif x.constant is None:
                tape.step(operation)
            else:
                tape.step(operation + "_number" * (len(x.constant) == 1), tape.keep(tape.vectors, x.constant))
        else:
            tape.start(x)
        hold(x, place + 1)
        if x.serial in stored and operation != "pick":
            tape.step("store", tape.reserve(x))
        for term in terms.get(x.serial, ()):
            tape.step("accumulate", *term)
    tape.runs.append((run[0].size, len(saved), first_step, len(tape.steps)))
    tape.cost += (2 + len(tape.steps) - first_step) * (0.07 + 0.0012 * run[0].size)
