"""The files under `matrices:`, and their match with the levels of a grouping."""

import csv
import io
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from msgspec import structs

from priorline.design.dependence.relatedness import Known, Tree
from priorline.design.recipe import Recipe
from priorline.design.rows import Grouping
from priorline.design.tables.levels import NUMBER
from priorline.errors import UserError, listing, suggest

MOST_LEVELS, MOST_TIPS, MOST_BYTES = 3000, 100_000, 250_000_000
SINGULAR = 1e-9  # The least share of a level's variance that the others must leave unexplained.


def with_matrices(recipe: Recipe, paths: Mapping[str, Path]) -> Recipe:
    """Each gr(cov =) gets its matrix."""
    wanted = {g.structure.name: g for g in recipe.groupings if isinstance(g.structure, Known)}
    for name in wanted.keys() - paths.keys():
        advice = (
            suggest(name, paths) if paths else f"Name its file in the analysis: `matrices: {{{name}: data/tree.nwk}}`."
        )
        raise UserError(f'in gr({wanted[name].name}, cov = {name}): no matrix is called "{name}". {advice}')
    for name in paths.keys() - wanted.keys():
        raise UserError(f"matrices.{name}: the formula does not use it. Write (1 | gr(species, cov = {name})).")
    known = {name: read_matrix(name, path) for name, path in paths.items()}

    def filled(own: Recipe) -> Recipe:
        groupings = [
            matched(g, known[g.structure.name]) if isinstance(g.structure, Known) else g for g in own.groupings
        ]
        return structs.replace(own, groupings=groupings, parts=[filled(part) for part in own.parts])

    return filled(recipe) if known else recipe


def matched(grouping: Grouping, known: Known) -> Grouping:
    where, levels = f"matrices.{known.name}", grouping.levels
    if len(levels) > MOST_LEVELS:
        raise UserError(f"{where}: {grouping.name} has {len(levels):,} levels, and the limit is {MOST_LEVELS:,}.")
    if absent := [level for level in levels if level not in known.index]:
        unused = sorted(known.index.keys() - set(levels))
        advice = suggest(absent[0], unused[:5000]) if unused else ""
        raise UserError(
            f"{where} lacks {len(absent):,} of the {len(levels):,} levels of {grouping.name}: {listing(absent, 10)}. "
            + f"Its names that no row has: {listing(unused, 10)}. " * bool(unused)
            + f"{advice * advice.startswith('Did')} Spell them alike, or leave those rows out with `filter`.".strip()
        )
    matrix = known.matrix(levels)
    try:
        valid = bool((np.diag(np.linalg.cholesky(matrix)) ** 2 > SINGULAR * np.diag(matrix)).all())
    except np.linalg.LinAlgError:
        valid = False
    if not valid:
        closeness = np.abs(np.tril(matrix, -1)) / np.sqrt(np.outer(np.diag(matrix), np.diag(matrix)))
        i, j = np.unravel_index(closeness.argmax(), closeness.shape)
        raise UserError(
            f"{where} is not positive definite among the levels of {grouping.name}. The closest are {levels[j]} and "
            f"{levels[i]}, with a correlation of {closeness[i, j]:.6g}. Merge levels that are the same, or add a "
            "little to the diagonal (in a tree, to the tips' branches)."
        )
    return structs.replace(grouping, structure=known)


def read_matrix(name: str, path: Path) -> Known:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise UserError(f"it is larger than the limit of {MOST_BYTES // 10**6} MB.")
        text = path.read_text(encoding="utf-8-sig").strip()
        if text.upper().startswith("#NEXUS"):
            raise UserError("it is in the NEXUS format. Save it as Newick, in R with ape::write.tree().")
        known = read_tree(name, text) if text.startswith(("(", "[")) else read_square(name, text)
        if twice := [label for label, count in Counter(known.labels).items() if count > 1]:
            raise UserError(f"these names occur twice: {listing(twice)}. Keep one of each.")
    except OSError as error:
        raise UserError(f"matrices.{name}: {path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UserError(f"matrices.{name}: {path} must be text in UTF-8: a Newick tree, or a CSV table.") from None
    except UserError as error:
        raise UserError(f"matrices.{name}: in {path}, {error}") from None
    return known


def read_square(name: str, text: str) -> Known:
    """As R's write.csv() and write.table() save a matrix: a header of names, and a name at the start of each row."""
    lines = [line for line in text.splitlines() if line.strip()]
    if len(lines) > MOST_LEVELS + 1:
        raise UserError(f"the matrix has {len(lines) - 1:,} rows, and the limit is {MOST_LEVELS:,}. Keep those in use.")
    shape = "it must be a Newick tree, or a square table with the same names above its columns and before its rows."
    if len(lines) < 3:
        raise UserError(shape)
    delimiter = max("\t;, ", key=lambda mark: len(next(csv.reader(lines[1:2], delimiter=mark))) == len(lines))
    table = csv.reader(lines, delimiter=delimiter)
    top = [cell.strip() for cell in next(table)]
    if len(top) == len(lines) and NUMBER.fullmatch(top[0]):  # A number in the corner: there are no names.
        raise UserError(shape)
    header, labels, rows = top[1 - len(lines) :], [], []
    for label, *cells in table:
        if not len(cells) == len(header) == len(lines) - 1:
            raise UserError(shape)
        try:
            rows.append(np.array(cells, float))
        except ValueError:
            rows.append(np.full(1, np.nan))
        if not np.isfinite(rows[-1]).all():
            raise UserError(f"the row of {label} must hold only numbers, with a point for decimals.")
        labels.append(label.strip())
    if odd := sorted(set(header) ^ set(labels)):
        raise UserError(f"the rows and columns must have the same names, but only one side has {listing(odd, 10)}.")
    matrix = np.array(rows)[:, [header.index(label) for label in labels]]
    if (variances := np.diag(matrix)).min() <= 0:
        raise UserError(
            f"the diagonal must be above zero, and is not for {labels[variances.argmin()]}. Give covariances."
        )
    if (skew := np.abs(matrix - matrix.T) / np.sqrt(np.outer(variances, variances))).max() > 1e-6:
        i, j = np.unravel_index(skew.argmax(), skew.shape)
        raise UserError(f"the matrix must be symmetric, but differs between {labels[i]}, {labels[j]} and the reverse.")
    return Known(name=name, labels=labels, cells=matrix[np.tril_indices(len(labels))].astype("<f8").tobytes())


def read_tree(name: str, text: str) -> Tree:
    from Bio.Phylo import NewickIO

    if text.count(",") >= MOST_TIPS:
        raise UserError(f"the tree has more than the limit of {MOST_TIPS:,} tips. Keep those in use.")
    try:
        trees = NewickIO.parse(io.StringIO(text))
        root, another = next(trees).root, next(trees, None)
    except (NewickIO.NewickError, ValueError) as error:
        raise UserError(f"the tree is not valid Newick: {error}") from None
    if another:
        raise UserError("there are several trees. Keep one.")
    labels, parents, depths, tips = [], list[int](), list[float](), []
    waiting = [(root, 0)]
    while waiting:  # Not by recursion, since a ladder of 1,000 tips is that deep.
        clade, parent = waiting.pop()
        length = clade.branch_length if parents else 0.0
        if length is None or not 0 <= length < np.inf:
            raise UserError(
                f"every branch needs a length of zero or more, and that to {clade.name or 'a fork'} has none."
            )
        if not clade.clades:
            labels.append(clade.name or "")
            tips.append(len(parents))
        depths.append(length + (depths[parent] if parents else 0))
        waiting += [(child, len(parents)) for child in reversed(clade.clades)]
        parents.append(parent)
    if not all(labels) or len(tips) < 2 or min(depths[tip] for tip in tips) <= 0:
        raise UserError("the tree needs two or more tips, each with a name and at some distance from the root.")
    return Tree(name=name, labels=labels, parents=parents, depths=depths, tips=tips)
