"""Maximum likelihood by the family's own log density, as for beta, categorical, hurdle and truncated models."""

from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, pairwise

import numpy as np
from msgspec import structs
from scipy import linalg, optimize

from priorline.algebra.jets import Jet, as_jet
from priorline.algebra.vectors import Vector, concatenate
from priorline.design.links import LINKS, PROBABILITY_LINKS
from priorline.design.model import Model
from priorline.design.parameters import Named
from priorline.design.rows import Floats, Ints
from priorline.posterior.classical.record import UNCONVERGED, ClassicalFit, NoClassicalFit, check_converged, whitening

OVERFLOW = 1e300
FLATTEST = 1e-10  # The least curvature in a row. Separation leaves none.


class Surface:
    """The likelihood over thresholds, whitened slopes and the links of the family's other parameters, in that order."""

    def __init__(self, model: Model) -> None:
        self.own, self.cuts = distinct_thresholds(model)
        self.model = model = merged(model, self.own) if self.cuts < len(self.own) else model
        self.predictors = model.response.predictors
        columns = [model.rows.x[:, p.places][:, bool(p.linear.thresholds) :] for p in self.predictors]
        self.centre = columns[0].mean(axis=0) * bool(self.cuts)
        columns[0] = columns[0] - self.centre
        self.bases = [whitening(x) for x in columns]
        self.x = [x @ basis for x, basis in zip(columns, self.bases, strict=True)]
        ends = list(accumulate(map(len, self.bases), initial=self.cuts))
        self.blocks, self.slopes = [slice(*pair) for pair in pairwise(ends)], slice(self.cuts, ends[-1])
        self.arguments = [model.family.argument(name) for name in model.response.unknowns]
        self.size = self.slopes.stop + len(self.arguments)
        self.others = [*range(self.cuts), *range(self.slopes.stop, self.size)]

    def auxiliary(self, others: Vector) -> dict[str, Vector]:
        return {a.name: LINKS[a.link].inverse(others[..., [i]]) for i, a in enumerate(self.arguments, self.cuts)}

    def at(self, params: Floats) -> tuple[float, Floats, Floats]:
        """The negative log-likelihood, its gradient and its Hessian.

        The jets' inputs are the other parameters and then each linear predictor, which stands for its slopes.
        """
        model, last, ones = self.model, len(self.others), np.ones(len(self.model.rows))
        etas = {
            p.prefix: Jet(x @ params[block] + p.offset(model.rows), {k: 1.0})
            for k, (p, x, block) in enumerate(zip(self.predictors, self.x, self.blocks, strict=True), last)
        }
        others = Jet(params[self.others], dict(enumerate(np.eye(last))))
        auxiliary = self.auxiliary(others)
        names = [*model.response.mean.linear.intercepts[: self.cuts], *map(model.response.named, auxiliary)]
        values = Named.of(names, concatenate([others[..., : self.cuts], *auxiliary.values()]))
        terms = as_jet(model.likelihood(etas, values, model.rows).pointwise())
        places = [*([place] for place in self.others), *(list(range(self.size)[block]) for block in self.blocks)]
        columns = [ones[:, None]] * last + self.x
        gradient, hessian = np.zeros(self.size), np.zeros((self.size, self.size))
        for i, slope in terms.first.items():
            gradient[places[i]] = (slope * ones) @ columns[i]
        for (i, j), bend in terms.second.items():
            block = (columns[i].T * bend) @ columns[j]
            hessian[np.ix_(places[i], places[j])], hessian[np.ix_(places[j], places[i])] = block, block.T
        if not np.abs([terms.value.sum(), gradient.sum(), hessian.sum()]).max() < 1e150:  # The search must back out.
            return OVERFLOW, np.zeros(self.size), np.eye(self.size)
        return -terms.value.sum(), -gradient, -hessian

    def climb(self, start: Floats) -> optimize.OptimizeResult:
        """Newton's method in a trust region."""
        known = lru_cache(2)(lambda point: self.at(np.array(point)))
        value, gradient, hessian = (lambda point, k=k: known(tuple(point))[k] for k in range(3))
        return optimize.minimize(value, start, jac=gradient, hess=hessian, method="trust-exact", tol=1e-7)

    def starts(self) -> list[Floats]:
        model, rows, params = self.model, self.model.rows, np.zeros(self.size)
        x, mean, link, exposure = self.x[0], self.blocks[0], model.link, rows.trials * rows.given.get("rate", 1.0)
        usual = {
            a.name: a.usual * (1 if a.default or model.family.logs_response else rows.y.std() or 1)
            for a in self.arguments
        }
        params[self.slopes.stop :] = [LINKS[argument.link].apply(usual[argument.name]) for argument in self.arguments]
        if self.cuts:
            cases = np.bincount(rows.y.astype(int) - 1, rows.weights / rows.weights.mean(), self.cuts + 1) + 0.5
            params[: self.cuts] = link.apply(cases.cumsum()[:-1] / cases.sum()) + rows.offset.mean()
        if model.family.support.categorical:
            return [params]
        y = rows.y / exposure
        middle = np.abs(y + y.mean()) / 2 if link.name == "log" else (y + y.mean()) / 2
        rough = link.apply(np.log(middle) if model.family.logs_response else middle) - rows.offset
        params[mean] = rough @ x / len(rows)
        flat = params.copy()  # Under a link such as the identity, a line can start outside the range of the mean.
        flat[mean] = rough.mean() * x.mean(axis=0)
        shares = [i for i, a in enumerate(self.arguments, self.slopes.stop) if a.link in PROBABILITY_LINKS]
        if not (model.family.discrete and (shares or self.x[1:]) and link.name == "log" and (seen := y > 0).any()):
            return [params, flat] if link.name != model.family.links[0] else [params]
        # Either the mean or a share can explain zeros, and each account may have its own maximum.
        inflated, plain = params.copy(), params.copy()
        inflated[mean] = np.linalg.lstsq(x[seen], (np.log(y) - rows.offset)[seen])[0]
        plain[mean], plain[shares] = np.linalg.lstsq(x, np.log(y + 0.1) - rows.offset)[0], -4
        return [params, inflated, plain]


def merged(model: Model, own: Ints) -> Model:
    """With only the distinct thresholds, and the categories between them."""
    if model.family.stepwise:
        raise NoClassicalFit("A category has no cases, so a threshold has no finite estimate.")
    mean = model.response.mean
    mean = structs.replace(mean, terms=[structs.replace(mean.linear, thresholds=int(own.max()) + 1)])
    recipe = structs.replace(model.recipe, responses=[structs.replace(model.response, predictors=[mean])])
    rows = replace(model.rows, y=np.r_[0, own + 1][model.rows.y.astype(int) - 1] + 1.0)
    return replace(model, specification=structs.replace(model.specification, recipe=recipe), rows=rows)


def distinct_thresholds(model: Model) -> tuple[Ints, int]:
    """Each threshold's place among those that differ, and their number.

    The two around an empty category coincide at the maximum. Left free, they would cross.
    """
    count = model.response.mean.linear.thresholds
    own = np.cumsum([k == 1 or k in model.rows.y for k in range(1, count + 1)], dtype=int) - 1
    return own, len(set(own))


def fit_directly(model: Model) -> ClassicalFit:
    """Standard errors come from the observed information, as in MASS::polr and pscl::zeroinfl."""
    surface = Surface(model)
    params = min(map(surface.climb, surface.starts()), key=lambda end: end.fun).x
    depth, score, information = surface.at(params)
    if depth == OVERFLOW:
        raise NoClassicalFit(UNCONVERGED)
    auxiliary = {name: value.item() for name, value in surface.auxiliary(params[surface.others]).items()}
    # An auxiliary parameter at the edge of its range, such as zi = 0, has no curvature, and is held there.
    held = (np.abs(np.diag(information)) <= 1e-3) & (np.abs(score) < 1e-2)
    free = (np.arange(len(params)) < surface.slopes.stop) | ~held
    score, information = score[free], information[np.ix_(free, free)]
    information += FLATTEST * len(model.rows) * np.diag(np.arange(len(score)) < surface.slopes.stop)
    check_converged(score, information)
    covariance = np.linalg.inv(information)
    back = np.eye(surface.slopes.stop)
    back[surface.slopes, surface.slopes] = linalg.block_diag(*surface.bases)
    back[: surface.cuts, surface.blocks[0]] = surface.centre @ surface.bases[0]
    size, height = len(back), -depth
    statistics = {"log_likelihood": height, "aic": 2 * (len(params) - height)}
    statistics["df_residual"] = len(model.rows) - len(params)
    edges = [name for name, inside in zip(auxiliary, free[size:], strict=True) if not inside]
    notes = [f"The estimate of {name} is at the edge of its range." for name in edges]
    if surface.cuts < len(surface.own):
        notes.append("A category has no cases, so the thresholds on its two sides are equal.")
    back = np.vstack([back[surface.own], back[surface.slopes]])
    covariance = back @ covariance[:size, :size] @ back.T
    return ClassicalFit("maximum likelihood", back @ params[:size], covariance, statistics, None, auxiliary, notes)
