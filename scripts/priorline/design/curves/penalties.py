"""From penalised splines to columns whose coefficients are free, or independent with one sd for each block.

That is the mixed-model form of a smooth (Wood 2017, section 5.8). The scales are those of mgcv and brms.
"""

from dataclasses import dataclass
from functools import reduce
from itertools import product

import numpy as np

from priorline.design.curves.splines import Margin
from priorline.design.rows import Floats


@dataclass(frozen=True)
class Split:
    """Each matrix turns a spline's own columns into some of the model's."""

    free: Floats
    blocks: list[Floats]


def row_products(parts: list[Floats]) -> Floats:
    """Each column of one part times each of the next."""
    return reduce(lambda a, b: (a[:, :, None] * b[:, None]).reshape(len(a), a.shape[1] * b.shape[1]), parts)


def size(x: Floats, axis: int | None = None) -> Floats:
    """The root mean square."""
    return np.sqrt(np.mean(np.square(x), axis=axis))


def widest_row(x: Floats) -> float:
    """mgcv scales a penalty so that its norm is the square of this."""
    return float(np.abs(x).sum(axis=1).max())


def wiggles(penalty: Floats, flat: int) -> Floats:
    """Coefficients with a penalty of one each, at right angles to those that have none."""
    values, vectors = np.linalg.eigh(penalty)
    return vectors[:, flat:] / np.sqrt(values[flat:])


def summing_to_zero(sums: Floats) -> Floats:
    """An orthonormal basis of the coefficients whose curve sums to zero, given each column's sum."""
    return np.linalg.qr(sums[:, None], mode="complete")[0][:, 1:]


def split_single(margin: Margin, centred: bool, by: Floats) -> Split:
    """Of s(). A free column is as large as the average penalised one, once both are multiplied by `by`."""
    penalty = margin.penalty * widest_row(margin.x) ** 2 / np.abs(margin.penalty).sum(axis=0).max()
    allowed = summing_to_zero(margin.x.sum(axis=0)) if centred else np.eye(len(penalty))
    flat = margin.flat[:, int(centred) :]
    bent, x = allowed @ wiggles(allowed.T @ penalty @ allowed, flat.shape[1]), margin.x * by[:, None]
    return Split(flat * size(x @ bent) / size(x @ flat, axis=0).clip(1e-300), [bent])


def split_by_level(margin: Margin) -> Split:
    """Of bs = "fs", where the slope and the level have an sd each. In mgcv, rounding mixes those two a little."""
    flat = margin.flat / size(margin.x @ margin.flat, axis=0)
    bent = wiggles(margin.penalty, flat.shape[1])
    bent -= flat @ np.linalg.lstsq(margin.x @ flat, margin.x @ bent)[0]
    bent = bent @ np.linalg.eigh((x := margin.x @ bent).T @ x)[1]
    blocks = [bent / size(x), *flat.T[::-1, :, None]]
    scale = widest_row(margin.x @ np.hstack(blocks))
    return Split(flat[:, :0], [block / scale for block in blocks])


def split_tensor(margins: list[Margin], centred: bool) -> Split:
    """Of t2(): a block for each product of the margins' bent and flat parts (Wood, Scheipl and Faraway 2013)."""
    parts = [(wiggles(m.penalty, m.flat.shape[1]), flat_part(m)) for m in margins]
    parts = [(bent / size(m.x @ bent), flat / size(m.x @ flat)) for m, (bent, flat) in zip(margins, parts, strict=True)]
    *blocks, free = (reduce(lambda a, b: np.kron(b, a).astype(float), chosen) for chosen in product(*reversed(parts)))
    x = row_products([margin.x for margin in margins])
    scale = widest_row(x @ np.hstack([*blocks, free]))
    return Split(free @ summing_to_zero(x.sum(axis=0) @ free) if centred else free, [b / scale for b in blocks])


def flat_part(margin: Margin) -> Floats:
    """A constant and a line. They are mgcv's, whose eigenvectors put one of the pair through zero at the first knot."""
    pair = np.linalg.qr(margin.flat)[0]
    pair = pair @ np.linalg.qr(pair[:1].T, mode="complete")[0]
    pair /= size(margin.x @ pair, axis=0)
    x = margin.x @ pair
    return pair @ np.linalg.eigh(np.atleast_2d(np.cov(x.T)))[1]


def uncorrelated(block: Floats, x: Floats) -> Floats:
    """A rotation leaves a block's prior as it is. This one makes its columns orthogonal, the largest first."""
    columns = x @ block
    rotated = block @ np.linalg.eigh(columns.T @ columns)[1][:, ::-1]
    return rotated * np.where(np.cos(np.arange(len(rotated))) @ rotated < 0, -1, 1)  # Fixes each sign.
