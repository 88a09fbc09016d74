"""Search for all of the posterior's modes.

R-hat cannot see a mode that no chain visits. Most come from a hyperparameter that can explain the data in two ways:
an sd that is near zero or large, or a share of extra zeros. So each of those is walked across its whole range.
"""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from priorline.design.rows import Floats
from priorline.engine.geometry.climbing import Mode, Site, climb, visit
from priorline.engine.geometry.laplace import Laplace
from priorline.engine.geometry.scattering import scattered_starts
from priorline.engine.geometry.starts import Start, conflict_starts, first_starts, rival_starts, subset_starts
from priorline.errors import UserError

NEGLIGIBLE = np.log(3e-4)  # A mode with less of the mass than this changes no summary.
RUNG = 0.9  # A step of the walk, on the log or logit scale.
MOST_RUNGS, MOST_MODES = 25, 20
ROUGH = 0.05  # Heights on the walk need no more precision than this.
HOPELESS = 40.0  # A rung this far below the best mode leads to none that counts, unless the curve is steep there.
FOLLOWING_WORK = 3e5  # Rows × pairs of hyperparameters, up to which all others follow the one that is walked.


def find_modes(laplace: Laplace) -> list[Mode]:
    """The distinct modes that hold any mass, the heaviest first."""
    scattered = iter(scattered_starts(laplace) if laplace.layout.model.recipe.curved else ())
    first = next(
        filter(None, (climb(laplace, *start) for start in chain(scattered, first_starts(laplace.layout)))), None
    )
    if not first:
        raise UserError(
            "the posterior density is zero or overflows wherever the search starts. "
            "Check that the priors allow the data, and that no offset or predictor is enormous."
        )
    layout, found = laplace.layout, [first]

    def try_all(*starts: Start) -> list[Mode]:
        for start in starts:
            found.extend(filter(None, [climb(laplace, *start, found)]))
        return distinct(found)

    modes = try_all(*scattered, *conflict_starts(layout, first), *rival_starts(layout), *subset_starts(laplace))
    walked = None
    while modes[0] is not walked and len(found) < MOST_MODES:  # From a better mode, the walks pass other places.
        walked = modes[0]
        modes = try_all(*walked_starts(laplace, walked))
    return modes


def distinct(found: list[Mode]) -> list[Mode]:
    def mass(mode: Mode) -> float:
        """Where the search found no peak, its Hessian may promise any width."""
        return mode.log_mass if mode.peaked else min(mode.log_mass, mode.site.height) - 1

    modes: list[Mode] = []
    for mode in sorted(found, key=mass, reverse=True):
        if not modes or (mass(mode) > mass(modes[0]) + NEGLIGIBLE and not any(m.holds(mode.site) for m in modes)):
            modes.append(mode)
    return modes


def walked_starts(laplace: Laplace, mode: Mode) -> Iterator[Start]:
    """Places where a profile of the marginal posterior, on its way from the mode, stops falling."""
    layout = laplace.layout
    parameters = layout.hyperparameters
    walked = [i for i, parameter in enumerate(parameters) if parameter.starts[1:]]
    followers = [i for i, parameter in enumerate(parameters) if parameter.role == "auxiliary" or i in walked]
    if len(layout.model.rows) * len(walked) * len(followers) > FOLLOWING_WORK or len(walked) > 4:
        followers = [i for i in followers if parameters[i].role == "auxiliary"]
    for i in walked:
        ends = [layout.hypers.inside(np.full(len(parameters), end))[i] for end in parameters[i].starts]
        for sign, end in ((-1, min(ends)), (1, max(ends))):
            rungs = walk(laplace, mode, i, sign, end, [j for j in followers if j != i])
            for site in promising(rungs, mode.site.height):
                assert site.integral
                yield site.free, site.integral.around.point


def walk(laplace: Laplace, mode: Mode, i: int, sign: int, end: float, followers: list[int]) -> list[Site]:
    """From the mode, in steps of hyperparameter i, while the followers keep near their best.

    It goes on past `end` while the density rises. Downwards it stops where the hyperparameter has ceased to matter:
    there only the Jacobian changes, by one for each unit.
    """
    rungs, lengths = [mode.site], np.sqrt(np.diag(mode.covariance)).clip(0.02, 0.5)
    while len(rungs) < MOST_RUNGS and (last := rungs[-1]).integral:
        free = last.free + sign * RUNG * (np.arange(len(last.free)) == i)
        here = settle(laplace, visit(laplace, free, last.integral.around.point, ROUGH), followers, lengths)
        rungs.append(here)
        falls = -np.diff([site.height for site in rungs[-3:]])
        idle = sign < 0 and len(falls) == 2 and np.abs(falls - RUNG).max() < 0.25
        if idle or (falls[-1] > 0 and sign * (free[i] - end) > 0 and (sign > 0 or abs(falls[-1] - RUNG) < 0.5)):
            break
    return rungs


def settle(laplace: Laplace, here: Site, followers: list[int], lengths: Floats) -> Site:
    """Move each follower to the top of its parabola, and again while that gains much."""
    for j in followers:
        for _ in range(6):
            if not here.integral:
                return here
            probe, point = lengths[j] * (np.arange(len(lengths)) == j), here.integral.around.point
            down, up = (visit(laplace, here.free + sign * probe, point, ROUGH) for sign in (-1, 1))
            slope, bend = (up.height - down.height) / 2, 2 * here.height - up.height - down.height
            step = np.clip(np.nan_to_num(slope / max(bend, 1e-9)), -1.5 / lengths[j], 1.5 / lengths[j])
            tried = [visit(laplace, here.free + step * probe, point, ROUGH)] if slope * step > 1 else []
            before, here = here, max([here, down, up, *tried], key=lambda site: site.height)
            if here.height < before.height + 3:
                break
    return here


def promising(rungs: list[Site], top: float) -> Iterator[Site]:
    """Rungs near which a peak may lie: the profile rises to them, or is bent as if it had between two rungs."""
    heights = np.array([site.height for site in rungs] + [-np.inf])
    changes = np.diff(heights)  # changes[k - 1] leads to rung k.
    for k in range(1, len(rungs)):
        peak = changes[k - 1] > 0 >= changes[k]
        # A step that falls less than those on both sides of it may have passed over a peak.
        ledge = 1 < k < len(rungs) - 1 and 0 >= changes[k - 1] > max(changes[k - 2], changes[k]) + 0.5
        room = HOPELESS + np.abs(changes[k - 1])
        if rungs[k].integral and (peak or ledge) and heights[k] > top - room:
            yield rungs[k] if peak else rungs[k - 1] if changes[k - 1] < -RUNG else rungs[k]
