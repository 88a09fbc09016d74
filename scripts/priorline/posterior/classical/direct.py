"""Beta, ordinal and zero-inflated models, by the family's own log density."""

from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
from scipy import special
from statsmodels.base.model import GenericLikelihoodModel

from priorline.design.likelihood import Likelihood
from priorline.design.model import Model
from priorline.design.rows import Floats, Ints
from priorline.posterior.classical.record import ClassicalFit, check_converged, whitening

STEP = 1e-4
FLATTEST = 1e-7  # Differences cannot tell less curvature in a row from none, which is what separation leaves.


class Surface(GenericLikelihoodModel):
    """The likelihood over thresholds, whitened slopes and unbounded auxiliary parameters, in that order.

    statsmodels' own classes for these families take no weights, and difference every coefficient. Here all the
    slopes share one difference, in the linear predictor.
    """

    def __init__(self, model: Model) -> None:
        self.own, self.cuts = distinct_thresholds(model)
        if model.ordinal:
            category = np.r_[0, self.own + 1][model.rows.y.astype(int) - 1] + 1.0
            model = replace(model, rows=replace(model.rows, y=category))
        self.regression = model
        x = model.rows.x[:, model.ordinal :]
        self.centre = x.mean(axis=0) * model.ordinal
        self.basis = whitening(x - self.centre)
        self.x, self.slopes = (x - self.centre) @ self.basis, slice(self.cuts, self.cuts + x.shape[1])
        size = self.slopes.stop + len(model.family.auxiliary)
        self.others = [i for i in range(size) if not self.slopes.start <= i < self.slopes.stop]
        self.moves = STEP * np.eye(len(self.others) + 1)
        super().__init__(model.rows.y, np.empty((len(x), 0)), hasconst=False)

    def auxiliary(self, others: Floats) -> dict[str, Floats]:
        free = zip(self.regression.family.auxiliary, others[self.cuts :], strict=True)
        return {name: special.expit(value) if name == "zi" else np.exp(value) for name, value in free}

    def terms(self, params: Floats, move: Floats) -> Floats:
        """Each row's log-likelihood, after a move of the linear predictor and of each of the other parameters."""
        model, others = self.regression, params[self.others] + move[1:]
        eta = self.x @ params[self.slopes] + model.rows.offset + move[0]
        auxiliary = self.auxiliary(others) | {"thresholds": others[: self.cuts]}
        return Likelihood(model.family, model.link, eta, auxiliary, model.rows).pointwise()

    def loglike(self, params: Floats) -> float:
        return float(np.nan_to_num(self.terms(params, 0 * self.moves[0]).sum(), nan=-1e300, neginf=-1e300))

    def score(self, params: Floats) -> Floats:
        """Finite everywhere, so that a line search can back out of an overflow."""
        return np.nan_to_num(self.gradient(params))

    def gradient(self, params: Floats) -> Floats:
        by_eta, *rest = ((self.terms(params, move) - self.terms(params, -move)) / (2 * STEP) for move in self.moves)
        return np.insert(np.array([row.sum() for row in rest]), self.cuts, by_eta @ self.x)

    def hessian(self, params: Floats) -> Floats:
        matrix = np.zeros((len(params), len(params)))
        places = [list(range(len(params))[self.slopes]), *([i] for i in self.others)]
        columns = [self.x] + [np.ones((len(self.x), 1))] * len(self.others)
        for (i, a), (j, b) in combinations_with_replacement(enumerate(self.moves), 2):
            bend = sum(s * t * self.terms(params, s * a + t * b) for s in (1, -1) for t in (1, -1)) / (4 * STEP**2)
            block = (columns[i].T * bend) @ columns[j]
            matrix[np.ix_(places[i], places[j])], matrix[np.ix_(places[j], places[i])] = block, block.T
        return matrix

    def starts(self) -> list[Floats]:
        model, rows = self.regression, self.regression.rows
        params = np.zeros(self.slopes.stop + len(model.family.auxiliary))
        if model.ordinal:
            cases = np.bincount(rows.y.astype(int) - 1, rows.weights / rows.weights.mean(), self.cuts + 1) + 0.5
            params[: self.cuts] = model.link.apply(cases.cumsum()[:-1] / cases.sum()) + rows.offset.mean()
            return [params]
        rough = model.link.apply((rows.y + rows.y.mean()) / 2) - rows.offset
        params[self.slopes] = rough @ self.x / len(rows)
        if "zi" not in model.family.auxiliary or not (seen := rows.y > 0).any():
            return [params]
        # Either the mean or the inflation can explain zeros, and each account may have its own maximum.
        inflated, plain, zi = params.copy(), params.copy(), self.slopes.stop + model.family.auxiliary.index("zi")
        inflated[self.slopes] = np.linalg.lstsq(self.x[seen], (np.log(rows.y) - rows.offset)[seen])[0]
        plain[self.slopes], plain[zi] = np.linalg.lstsq(self.x, np.log(rows.y + 0.1) - rows.offset)[0], -4
        return [params, inflated, plain]


def distinct_thresholds(model: Model) -> tuple[Ints, int]:
    """Each threshold's place among those that differ, and their number.

    The two around an empty category coincide at the maximum. Left free, they would cross.
    """
    count = len(model.parameters("threshold"))
    own = np.cumsum([k == 1 or k in model.rows.y for k in range(1, count + 1)], dtype=int) - 1
    return own, len(set(own))


def fit_directly(model: Model) -> ClassicalFit:
    """Standard errors come from the observed information, as in MASS::polr and pscl::zeroinfl."""
    surface = Surface(model)
    ends = (surface.fit(start, "bfgs", 1000, disp=False, gtol=1e-8, skip_hessian=True) for start in surface.starts())
    params = max((end.params for end in ends), key=surface.loglike)
    score, information = surface.gradient(params), -surface.hessian(params)
    auxiliary = {name: float(value) for name, value in surface.auxiliary(params[surface.others]).items()}
    # An auxiliary parameter at the edge of its range, such as zi = 0, has no curvature, and is held there.
    held = (np.abs(np.diag(information)) <= 1e-3) & (np.abs(score) < 1e-2)
    free = (np.arange(len(params)) < surface.slopes.stop) | ~held
    score, information = score[free], information[np.ix_(free, free)]
    information += FLATTEST * len(model.rows) * np.diag(np.arange(len(score)) < surface.slopes.stop)
    check_converged(score, information)
    covariance = np.linalg.inv(information)
    back = np.eye(surface.slopes.stop)
    back[surface.slopes, surface.slopes] = surface.basis
    back[: surface.cuts, surface.slopes] = surface.centre @ surface.basis
    size, height = len(back), surface.loglike(params)
    statistics = {"log_likelihood": height, "aic": 2 * (len(params) - height)}
    statistics["df_residual"] = len(model.rows) - len(params)
    edges = [name for name, inside in zip(auxiliary, free[size:], strict=True) if not inside]
    notes = [f"The estimate of {name} is at the edge of its range." for name in edges]
    if surface.cuts < len(surface.own):
        notes.append("A category has no cases, so the thresholds on its two sides are equal.")
    back = np.vstack([back[surface.own], back[surface.slopes]])
    covariance = back @ covariance[:size, :size] @ back.T
    return ClassicalFit("maximum likelihood", back @ params[:size], covariance, statistics, None, auxiliary, notes)
