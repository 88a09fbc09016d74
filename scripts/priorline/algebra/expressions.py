"""Vectors that remember how they were computed, simplified as they are built."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np

from priorline.algebra.vectors import Symbol, Vector, length

FEW = 100  # To sum so few elements costs less than to move the sum to another vector.
_serials = count()


@dataclass(frozen=True, eq=False)
class Expression(Symbol):
    """An operation of stan/model.stan, or one of two others.

    "coordinates" is the sampler's own vector. "pick" takes the elements `constant` of its arguments, laid end to end.
    """

    operation: str
    size: int
    arguments: tuple["Expression", ...] = ()
    constant: Any = None
    serial: int = field(default_factory=_serials.__next__)  # Above those of its arguments.
    results: dict[Any, "Expression"] = field(default_factory=dict, repr=False)  # So that nothing is computed twice.

    def __getitem__(self, index: tuple[Any, Any]) -> Vector:
        return pick([self], np.arange(self.size)[index[1]])

    def join(self, parts: Sequence[Vector]) -> Vector:
        return pick([as_expression(part) for part in parts], np.arange(sum(map(length, parts))))

    def apply(self, function: Callable[..., Vector], arguments: Sequence[Vector]) -> Vector:
        name = function.__name__
        if name in RULES:
            return RULES[name](*arguments)
        size = max(map(length, arguments))
        return node(name, size, *(repeated(as_expression(argument), size) for argument in arguments))


def node(operation: str, size: int, *arguments: Expression, constant: Any = None) -> Expression:
    if np.size(constant) > FEW or not isinstance(constant, np.ndarray | None):
        return Expression(operation, size, arguments, constant)
    key = (
        operation,
        size,
        *(argument.serial for argument in arguments),
        None if constant is None else constant.tobytes(),
    )
    if key not in arguments[0].results:
        arguments[0].results[key] = Expression(operation, size, arguments, constant)
    return arguments[0].results[key]


def as_expression(vector: Vector) -> Expression:
    if isinstance(vector, Expression):
        return vector
    return Expression("constant", length(vector), (), np.atleast_1d(np.asarray(vector, float)))


def repeated(x: Expression, size: int) -> Expression:
    return x if x.size == size else pick([x], np.zeros(size, np.int64))


def pick(sources: Sequence[Expression], places: np.ndarray) -> Vector:
    """A pick's arguments are never picks, and each is used."""
    if not len(places):
        return np.zeros(0)
    plain = [a for source in sources for a in (source.arguments if source.operation == "pick" else [source])]
    starts, done, where = np.cumsum([0, *(source.size for source in plain)]), 0, []
    for source in sources:
        is_pick = source.operation == "pick"
        where.append(starts[done] + (source.constant if is_pick else np.arange(source.size)))
        done += len(source.arguments) if is_pick else 1
    places = np.concatenate(where)[places]
    owner = np.searchsorted(starts, places, side="right") - 1
    used = np.bincount(owner, minlength=len(plain)) > 0
    places = places - np.cumsum(np.diff(starts) * ~used)[owner]
    kept = [source for source, needed in zip(plain, used, strict=True) if needed]
    if len(kept) == 1 and np.array_equal(places, np.arange(kept[0].size)):
        return kept[0]
    return node("pick", len(places), *kept, constant=places)


def _with_constant(operation: str, neutral: float, x: Expression, constant: Vector) -> Vector:
    constant = np.atleast_1d(np.asarray(constant, float))
    if not len(constant):
        return constant
    x = repeated(x, max(x.size, len(constant)))
    if x.operation == operation:
        x, constant = x.arguments[0], x.constant * constant if neutral else x.constant + constant
    constant = constant[:1] if (constant == constant[0]).all() else constant
    if len(constant) == 1 and constant[0] in (neutral, 0):
        return x if constant[0] == neutral else np.zeros(x.size)
    return node(operation, x.size, x, constant=constant)


def _commuting(operation: str, with_constant: str, neutral: float) -> Callable[[Vector, Vector], Vector]:
    def rule(a: Vector, b: Vector) -> Vector:
        if not isinstance(a, Expression) or (isinstance(b, Expression) and a.size < b.size):
            a, b = b, a
        if not isinstance(b, Expression):
            return _with_constant(with_constant, neutral, a, b)
        return node(operation if a.size == b.size else f"{operation}_number", a.size, a, b)

    return rule


def _alike(a: Vector, b: Vector) -> bool:
    return isinstance(a, Expression) and isinstance(b, Expression) and a.size == b.size


def _divide(a: Vector, b: Vector) -> Vector:
    if _alike(a, b):
        return node("divide", a.size, a, b)
    return a * (node("reciprocal", b.size, b) if isinstance(b, Expression) else 1 / b)


def _log(x: Expression) -> Vector:
    if x.operation == "exp":
        return x.arguments[0]
    if x.operation == "pick" and all(source.operation == "exp" for source in x.arguments):
        return pick([source.arguments[0] for source in x.arguments], x.constant)
    return node("log", x.size, x)


def _product(matrix: Any, x: Expression) -> Vector:
    """A sparse matrix with one entry in each row picks elements, which is several times faster."""
    if isinstance(matrix, np.ndarray):
        if not matrix.any():
            return np.zeros(len(matrix))
        return x * matrix[:, 0] if x.size == 1 else Expression("product", len(matrix), (x,), matrix)
    matrix = matrix.tocsr()
    counts = np.diff(matrix.indptr)
    if matrix.nnz > 0.05 * matrix.shape[0] * matrix.shape[1] and counts.max(initial=0) > 2:
        return _product(matrix.toarray(), x)
    if counts.max(initial=0) * len(counts) > 2 * matrix.nnz or counts.max(initial=0) > 8:
        return Expression("product_sparse", matrix.shape[0], (x,), matrix)
    result: Vector = np.zeros(len(counts))
    for k in range(counts.max(initial=0)):
        entry = np.minimum(matrix.indptr[:-1] + k, matrix.nnz - 1)
        result = result + x[..., matrix.indices[entry]] * (matrix.data[entry] * (k < counts))
    return result


def ancestors(roots: Iterable[Expression], through: Callable[[Expression], bool] = lambda x: True) -> list[Expression]:
    """The roots and what they are computed from, each after its arguments."""
    found, pending = {}, list(roots)
    while pending:
        if (x := pending.pop()).serial not in found:
            found[x.serial] = x
            pending += x.arguments if through(x) else ()
    return [found[serial] for serial in sorted(found)]


def _is_linear(x: Expression) -> bool:
    if x.operation in ("product", "product_sparse", "multiply_number"):
        return x.size > FEW
    return x.operation in ("add", "subtract", "add_number", "shift", "scale", "pick", "total", "constant")


def _total(root: Expression, weights: np.ndarray | None = None) -> Vector:
    """Weights move back through linear steps, which then need not run: Σ wᵢ (X b)ᵢ is (Xᵀ w) · b."""
    pending = {root.serial: np.ones(root.size) if weights is None else weights}
    terms: list[tuple[Expression, np.ndarray]] = []
    rest: Vector = 0.0
    for x in reversed(ancestors([root], _is_linear)):
        if (w := pending.pop(x.serial, None)) is None or not w.any():
            continue
        shares: list[np.ndarray] = []
        if not _is_linear(x):
            terms.append((x, w))
        elif x.operation == "multiply_number":
            rest = rest + x.arguments[1] * _total(x.arguments[0], w)
        elif x.operation in ("shift", "constant"):
            rest, shares = rest + np.sum(w * x.constant), [w]
        elif x.operation == "pick":
            ends = np.cumsum([source.size for source in x.arguments])
            shares = np.split(np.bincount(x.constant, w, ends[-1]), ends[:-1])
        elif x.operation == "total":
            shares = [w * inner for inner in x.constant]
        elif x.operation in ("add", "subtract", "add_number"):
            shares = [w, {"add": w, "subtract": -w}.get(x.operation, w.sum(keepdims=True))]
        else:
            shares = [w * x.constant if x.operation == "scale" else x.constant.T @ w]
        for argument, share in zip(x.arguments, shares, strict=False):
            pending[argument.serial] = pending.get(argument.serial, 0) + share
    if not terms:
        return rest + np.zeros(1)
    return Expression("total", 1, tuple(x for x, _ in terms), [w for _, w in terms]) + rest


RULES: dict[str, Callable[..., Vector]] = {
    "add": _commuting("add", "shift", 0),
    "multiply": _commuting("multiply", "scale", 1),
    "subtract": lambda a, b: node("subtract", a.size, a, b) if _alike(a, b) else a + b * -1.0,
    "divide": _divide,
    "log": _log,
    "product": _product,
    "total": _total,
    "normal_draw": lambda *given: Expression(
        "normal_draw", 2 * len(given[3]), tuple(map(as_expression, given[:3])), given[3]
    ),
}
