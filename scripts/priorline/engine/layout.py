"""A model's unknowns in three tiers: hyperparameters, coefficients, and blocks of normal effects."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations
from typing import Any

import numpy as np
from msgspec import structs
from scipy import sparse

from priorline.algebra.vectors import Vector, concatenate, product, total
from priorline.design.densities import Triangle, as_matrix, correlation_factor, partial_correlation_shape
from priorline.design.dependence.structure import Markov
from priorline.design.joint.density import JointLikelihood
from priorline.design.likelihood import Likelihood
from priorline.design.model import Model
from priorline.design.naming import Values, correlated_pairs
from priorline.design.parameters import Named, Parameter
from priorline.design.parts import LinearPart, combine, linear_parts, with_curves
from priorline.design.rows import Floats, Grouping, Membership
from priorline.engine.centring import Centring, find_centring
from priorline.engine.imputation import Imputation
from priorline.engine.levelling import Levelling, find_levelling
from priorline.engine.relations import Covariance, Rotated
from priorline.engine.scalars import Scalars
from priorline.engine.simplexes import Simplexes
from priorline.engine.thresholds import Thresholds
from priorline.plan.schema.prior import Prior

Matrix = Any  # Dense or sparse.


@dataclass(frozen=True)
class Piece:
    """What some unknowns add to one linear part: a matrix times a slice of them."""

    predictor: int  # The part's place in Layout.parts, which starts with each predictor's main part.
    matrix: Matrix
    places: slice


def by_places(pieces: list[Piece]) -> list[list[Piece]]:
    """Those that take the same unknowns, as a row's own part and an earlier row's do, in the unknowns' order."""
    starts = sorted({piece.places.start for piece in pieces})
    return [[piece for piece in pieces if piece.places.start == start] for start in starts]


def effects_matrix(membership: Membership, own: list[int], levels: int) -> Matrix:
    """rows × the effects of some coefficients, with levels running fastest."""
    z = np.hstack([member.z[:, own] for member in membership.members])
    columns = np.hstack([member.level[:, None] + levels * np.arange(len(own)) for member in membership.members])
    starts = np.arange(0, z.size + 1, z.shape[1])
    return sparse.csr_array((z.ravel(), columns.ravel(), starts), shape=(len(z), len(own) * levels))


@dataclass(frozen=True)
class Block:
    """Effects that are normal given the hyperparameters: a grouping's, or all penalised coefficients.

    Each level has `terms` of them, independent of other levels' unless it says how, and levels run fastest.
    """

    terms: int
    levels: int
    pieces: list[Piece]
    root: Callable[[Named], Triangle]  # Of a level's covariance. An entry is one number, or one for each level.
    grouping: Grouping | None = None
    membership: Membership | None = None  # Only if each row's likelihood reads one level.
    imputed: bool = False  # Its levels are one response's missing or noisy values.
    markov: Markov | None = None  # Its levels are the nodes of this,
    covariance: Covariance | None = None  # or else correlate by this.
    to_levels: Matrix | None = None  # To its grouping's levels, if its own are others.

    @property
    def related(self) -> bool:
        return bool(self.markov or self.covariance)

    @property
    def fineness(self) -> float:
        """Its place in the order. Independent levels are eliminated before as many related ones, which stay sparse."""
        return (len(self.grouping.levels) if self.grouping else self.levels) - 0.5 * self.related

    @property
    def size(self) -> int:
        return self.terms * self.levels


@dataclass(frozen=True)
class Unknowns:
    """One value of them all, within their bounds, as any kind of vector."""

    hypers: Vector
    coefficients: Vector
    effects: list[Vector]  # For each block.
    local: Vector  # The local scales of shrinking priors.

    def by_chain(self, chains: int) -> "Unknowns":
        """Pooled draws as chains × draws."""
        local, hypers, coefficients, *effects = (
            part.reshape(chains, len(part) // chains, part.shape[1])
            for part in (self.local, self.hypers, self.coefficients, *self.effects)
        )
        return Unknowns(hypers, coefficients, effects, local)


@dataclass(frozen=True)
class Layout:
    model: Model

    @cached_property
    def prefixes(self) -> list[str]:
        return [predictor.prefix for predictor in self.model.recipe.predictors]

    @cached_property
    def parts(self) -> list[LinearPart]:
        return linear_parts(self.model.recipe, self.model.rows) + self.imputation.parts

    @cached_property
    def imputation(self) -> Imputation:
        return Imputation(self.model)

    @cached_property
    def partials(self) -> dict[str, dict[tuple[int, int], Parameter]]:
        """Partial correlations, by grouping, and by row and column."""
        lkj = {parameter.name: parameter for parameter in self.model.parameters("cor")}
        partials: dict[str, dict[tuple[int, int], Parameter]] = {}
        for grouping in self.model.recipe.correlated:
            own = partials[grouping.name] = {}
            for block in map(sorted, grouping.blocks):
                for column, row in combinations(block, 2):
                    whole = lkj[grouping.matrix]
                    shape = partial_correlation_shape(whole.prior.arguments[0], len(block), block.index(column))
                    name = f"{whole.name} {row},{column}"
                    own[row, column] = Parameter(name, "cor", Prior("lkj", (shape,)), None, -1, 1, starts=(0,))
        return partials

    @cached_property
    def thresholds(self) -> dict[str, Thresholds]:
        """By the key of each ordinal response."""
        ordinal = (response for response in self.model.recipe.responses if response.mean.linear.thresholds)
        return {response.key: Thresholds(self.model, response) for response in ordinal}

    @cached_property
    def simplexes(self) -> Simplexes:
        return Simplexes.of(self.model.parameters("simplex"))

    @cached_property
    def levelling(self) -> Levelling | None:
        return find_levelling(self.model, self.slopes, self.simplexes.names)

    def shares(self, hypers: Vector) -> Vector:
        return self.simplexes.shares(Named(hypers, self.places))

    @cached_property
    def hyperparameters(self) -> list[Parameter]:
        partials = [partial for own in self.partials.values() for partial in own.values()]
        left = {sd.name: share for c in self.centrings.values() for sd, share in zip(c.sds, c.left, strict=True)}
        others = [
            structs.replace(p, starts=tuple(start / left[p.name] for start in p.starts)) if p.name in left else p
            for p in self.model.parameters("sd", "term", "auxiliary")
        ]
        gaps = [gap for own in self.thresholds.values() for gap in own.gaps]
        return [*partials, *self.simplexes.fractions, *others, *self.imputation.slopes, *gaps]

    @cached_property
    def centrings(self) -> dict[str, Centring]:
        found = {grouping.name: find_centring(self.model, g) for g, grouping in enumerate(self.model.recipe.groupings)}
        return {name: centring for name, centring in found.items() if centring}

    @cached_property
    def hypers(self) -> Scalars:
        return self.imputation.scaled(Scalars.of(self.hyperparameters))

    @cached_property
    def local(self) -> Scalars:
        return Scalars.of(self.model.local_scales)

    @cached_property
    def usual_local(self) -> Floats:
        return np.array([parameter.starts[0] for parameter in self.model.local_scales], float)

    @cached_property
    def shrunk(self) -> np.ndarray:
        """The places of the local scales' coefficients among the penalised ones."""
        return np.searchsorted(self.penalised, np.array([scale.column for scale in self.model.local_scales], int))

    @cached_property
    def slopes(self) -> list[Parameter]:
        """The parameters that multiply a column, in the columns' order."""
        parameters = [
            p for p in self.model.parameters("intercept", "coefficient") if p.name not in self.imputation.units
        ]
        parameters += [own.intercept for own in self.thresholds.values()]
        return sorted(parameters, key=lambda parameter: parameter.column or 0)

    @cached_property
    def coefficients(self) -> Scalars:
        return Scalars.of(self.slopes)

    @cached_property
    def pieces(self) -> list[Piece]:
        """Of the coefficients."""
        return self.dense_pieces(np.array([parameter.column for parameter in self.slopes], int))

    @cached_property
    def penalised(self) -> np.ndarray:
        """Their places in Rows.x."""
        return self.model.penalised

    def dense_pieces(self, columns: np.ndarray) -> list[Piece]:
        pieces = []
        for number, part in enumerate(self.parts):
            x, own = (
                self.model.rows.lagged(part.lag).x,
                slice(*map(int, np.searchsorted(columns, [part.start, part.stop]))),
            )
            if len(used := columns[own]):
                pieces.append(Piece(number, x if len(used) == x.shape[1] else np.ascontiguousarray(x[:, used]), own))
        return pieces

    @cached_property
    def blocks(self) -> list[Block]:
        """The penalised coefficients, if there are any, then the groupings from coarse to fine, then imputed values."""
        pairs = enumerate(self.model.recipe.groupings)
        blocks = sorted((self.group_block(*pair) for pair in pairs), key=lambda block: block.fineness)
        for part, (matrix, root, membership) in self.imputation.unknowns.items():
            piece = Piece(self.parts.index(part), matrix, slice(0, matrix.shape[1]))
            blocks.append(Block(1, matrix.shape[1], [piece], root, membership=membership, imputed=True))
        if not len(self.penalised):
            return blocks
        return [Block(1, len(self.penalised), self.dense_pieces(self.penalised), self.penalties), *blocks]

    def penalties(self, values: Named) -> Triangle:
        return {(0, 0): self.model.scales(values)}

    def group_block(self, g: int, grouping: Grouping) -> Block:
        rows, structure, terms = self.model.rows, grouping.structure, len(grouping.coefficients)
        markov = structure.markov(grouping.levels) if structure and terms == 1 else None
        levels, pieces = len(markov or grouping.levels), []
        for number, part in enumerate(self.parts):
            if part.main and (own := grouping.places(part.prefix)):
                matrix = effects_matrix(rows.lagged(part.lag).groups[g], own, len(grouping.levels))
                places = slice(own[0] * levels, (own[-1] + 1) * levels)
                pieces.append(Piece(number, matrix @ markov.to_levels if markov else matrix, places))
        alone = None if rows.earlier or rows.groups[g].others or markov else rows.groups[g]
        block = Block(terms, levels, pieces, partial(self.group_root, grouping), grouping, alone)
        if isinstance(structure, Rotated):
            return replace(block, to_levels=structure.basis)
        if markov:
            return replace(block, markov=markov, to_levels=markov.to_levels)
        if structure:
            root = np.asarray(np.linalg.cholesky(structure.matrix(grouping.levels)), float)
            return replace(block, covariance=Covariance(root))
        return block

    def correlation_root(self, grouping: Grouping, values: Named) -> Triangle:
        partials = {place: values[parameter.name] for place, parameter in self.partials[grouping.name].items()}
        return correlation_factor(partials, len(grouping.coefficients))

    def group_root(self, grouping: Grouping, values: Named) -> Triangle:
        sds = [values[name] for name in grouping.sds]
        root = {(i, j): sds[i] * entry for (i, j), entry in self.correlation_root(grouping, values).items()}
        return self.centrings[grouping.name].root(root) if grouping.name in self.centrings else root

    @cached_property
    def places(self) -> dict[str, int]:
        names = self.hypers.names + [n for own in self.thresholds.values() for n in own.response.mean.linear.intercepts]
        names += self.simplexes.names
        names += list(correlated_pairs(residuals) if (residuals := self.model.recipe.residuals) else ())
        return {name: place for place, name in enumerate(names + self.local.names)}

    def named(self, hypers: Vector, local: Vector = None) -> Named:
        """All that roots and likelihoods read besides the linear predictors."""
        derived = [own.cuts(Named(hypers, self.places)) for own in self.thresholds.values()]
        if self.simplexes.names:
            derived.append(self.levelling.scaled(self.shares(hypers)) if self.levelling else self.shares(hypers))
        if residuals := self.model.recipe.residuals:
            root = self.correlation_root(residuals, Named(hypers, self.places))
            pairs = correlated_pairs(residuals).values()
            derived += [sum(root[i, k] * root[j, k] for k in range(i + 1)) for i, j in pairs]
        if len(self.local):
            derived.append(self.usual_local if local is None else local)
        return Named(concatenate([hypers, *derived]) if derived else hypers, self.places)

    def further_prior(self, hypers: Vector, coefficients: Vector, smooth: bool = True) -> Vector:
        """The log prior of what is not sampled itself: thresholds besides the anchor, and sds before centring."""
        value, values = np.zeros(1), self.named(hypers)
        if self.levelling:  # The prior of the true coefficients takes the place of the sheared ones'.
            moved = np.flatnonzero(self.levelling.shifts.any(axis=1))
            prior = Scalars.of([self.slopes[place] for place in moved]).log_prior
            true = self.levelling.restored(coefficients, self.shares(hypers))
            value = total(prior(true[..., moved], smooth) - prior(coefficients[..., moved], smooth))
        for grouping in (grouping for grouping in self.model.recipe.groupings if grouping.name in self.centrings):
            value = value + self.centrings[grouping.name].log_prior(self.group_root(grouping, values), values)
        for own in self.thresholds.values():
            value = value + own.log_prior(values, Named.of(self.coefficients.names, coefficients), smooth)
        return value

    @cached_property
    def offsets(self) -> list[Floats]:
        """Of each linear part."""
        rows, predictors = self.model.rows, dict(zip(self.prefixes, self.model.recipe.predictors, strict=True))
        return [predictors[part.prefix].offset(rows.lagged(part.lag)) * part.main for part in self.parts]

    def predictors(self, coefficients: Vector, effects: list[Vector], times: Callable = product) -> list[Vector]:
        """Each linear part."""
        etas: list[Vector] = [None] * len(self.parts)
        for pieces, vector in zip(
            [self.pieces, *(b.pieces for b in self.blocks)], [coefficients, *effects], strict=True
        ):
            for piece in pieces:
                part = times(piece.matrix, vector[..., piece.places])
                etas[piece.predictor] = part if etas[piece.predictor] is None else etas[piece.predictor] + part
        return [offset if eta is None else eta + offset for eta, offset in zip(etas, self.offsets, strict=True)]

    def combined(self, parts: list[Vector], values: Named) -> dict[str, Vector]:
        """The predictors of the family's parameters."""
        own, free = self.imputation.added(dict(zip(self.parts, parts, strict=True)), values)
        recipe, rows = self.model.recipe, self.model.rows
        etas = combine(recipe, own, values, rows)
        for response in recipe.responses:
            etas = with_curves(response, etas, rows)
        return {p.prefix: etas[p.prefix] for p in recipe.predictors if not p.inner} | free

    def likelihood(self, parts: list[Vector], values: Named) -> Likelihood | JointLikelihood:
        return self.model.joint(self.combined(parts, values), values, self.model.rows)

    def unpack(self, drawn: Unknowns) -> Values:
        """Draws of the unknowns, chains × draws × each, as the model names them."""
        named, shape = self.named(drawn.hypers, drawn.local), drawn.coefficients.shape[:-1]
        shares, coefficients = self.shares(drawn.hypers), drawn.coefficients
        coefficients = self.levelling.restored(coefficients, shares) if self.levelling else coefficients
        names, parts = [*self.hypers.names, *self.coefficients.names], [drawn.hypers, coefficients]
        names, parts = (
            names + self.simplexes.names + self.local.names,
            [*parts, shares, drawn.local],
        )
        for own in self.thresholds.values():
            names += [parameter.name for parameter in own.parameters]
            parts.append(own.values(named, Named.of(self.coefficients.names, drawn.coefficients)))
        if len(self.penalised):
            names += [self.model.coefficients[column] for column in self.penalised]
            parts.append(drawn.effects[0])
        by_name = {b.grouping.name: (b, u) for b, u in zip(self.blocks, drawn.effects, strict=True) if b.grouping}
        correlations, effects = [], []
        for grouping in self.model.recipe.groupings:
            block, flat = by_name[grouping.name]
            root = as_matrix(self.correlation_root(grouping, named))
            if centring := self.centrings.get(grouping.name):  # Of two equal names, the later counts.
                sds = np.linalg.norm(root := as_matrix(block.root(named)), axis=-1)
                names, parts, root = names + [sd.name for sd in centring.sds], [*parts, sds], root / sds[..., None]
            correlations.append(np.broadcast_to(root @ root.swapaxes(-1, -2), (*shape, block.terms, block.terms)))
            if block.to_levels is not None:
                flat = product(block.to_levels, flat.reshape(-1, block.levels))
            effects.append(flat.reshape(*shape, block.terms, len(grouping.levels)).swapaxes(-1, -2))
        if residuals := self.model.recipe.residuals:
            root = as_matrix(self.correlation_root(residuals, named))
            correlations.append(root @ root.swapaxes(-1, -2))
        imputed = self.imputation.values([u for b, u in zip(self.blocks, drawn.effects, strict=True) if b.imputed])
        return Values(Named.of(names, concatenate(parts)), correlations, effects, imputed)
