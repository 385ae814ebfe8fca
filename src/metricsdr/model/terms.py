"""The model's terms: a name, the predictors that it uses, and its columns on any table."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.core.columns import varies
from metricsdr.core.errors import InputError
from metricsdr.core.linear import unaliased
from metricsdr.core.resampling import Units
from metricsdr.data.study import Study
from metricsdr.model.formula import Formula, Product
from metricsdr.model.variables import Interpreter, Table

Columns = Callable[[Table], Floats]


@dataclass(frozen=True, eq=False)
class Term:
    """`values` are its centred columns on the study's own rows.

    Each column belongs to one or two of the tested terms, its `owners`, and is absent from the null
    model of either. The coefficients of a `penalised` term are random, with one variance.
    """

    name: str
    uses: frozenset[str]
    columns: Columns
    values: Floats
    owners: np.ndarray
    penalised: bool = False
    is_between: bool = False

    @classmethod
    def of(cls, name: str, uses: frozenset[str], columns: Columns, table: Table) -> Self:
        """With standardised columns."""
        raw = columns(table)
        centre, scale = raw.mean(axis=0), np.where(varies(raw), raw.std(axis=0), np.inf)
        owners = np.full((raw.shape[1], 2), name, dtype=object)
        standardised = partial(_standardised, columns, centre, scale)
        return cls(name, uses, standardised, (raw - centre) / scale, owners)

    @classmethod
    def fixed(cls, name: str, values: Floats) -> Self:
        """Of columns that no predictor's value changes."""
        return cls.of(name, frozenset(), partial(_fixed, values), Table(values, values))

    @property
    def width(self) -> int:
        return self.values.shape[1]

    def combined(self, matrix: Floats, *others: "Term") -> Self:
        """The term of these combinations of its columns and the others'."""
        parts: list[Term] = [self, *others]
        columns = partial(_combined, [part.columns for part in parts], matrix)
        values = np.hstack([part.values for part in parts]) @ matrix
        owners = self.owners if len(matrix.T) == self.width else self.owners[[0] * len(matrix.T)]
        return replace(self, columns=columns, values=values, owners=owners)

    def beyond(self, margins: list["Term"], weights: Floats | None = None) -> Self:
        """What it adds to the terms inside it, so that no origin or reference level matters."""
        both = np.hstack([*(margin.values for margin in margins), self.values])
        inside, kept = both.shape[1] - self.width, unaliased(both, np.arange(both.shape[1]))
        chosen = np.eye(self.width)[:, kept[kept >= inside] - inside]
        if weights is not None:
            both = (both - np.average(both, 0, weights)) * np.sqrt(weights)[:, None]
        slopes = np.linalg.lstsq(both[:, :inside], both[:, inside:] @ chosen)[0]
        return self.combined(np.vstack([chosen, -slopes]), *margins)

    def between(self, groups: Units) -> Self:
        """Each group's means, of those combinations of the columns that vary within groups."""
        means = groups.means(self.values)
        departures = self.values - means
        variances, vectors = np.linalg.eigh(departures.T @ departures / len(means))
        varying = vectors[:, variances > 1e-14]
        name, columns = f"between({self.name})", partial(_means, self.columns, groups)
        owners = np.vectorize("between({})".format, otypes=[object])(self.owners)
        term = type(self)(
            name, self.uses, columns, means * (np.abs(means) > 1e-9), owners, True, True
        )
        return term.combined(varying @ varying.T)

    def less(self, other: "Term") -> Self:
        return self.combined(np.vstack([np.eye(self.width), -np.eye(self.width)]), other)


def without(terms: list[Term], names: list[str]) -> list[Term]:
    """Less the columns that belong to the terms of these names."""
    gone, left = set(names), []
    for term in terms:
        if all(kept := list(map(gone.isdisjoint, term.owners.tolist()))):
            left.append(term)
        elif any(kept):
            rest = term.combined(np.eye(term.width)[:, kept])
            left.append(replace(rest, owners=term.owners[kept]))
    return left


def stacked(terms: list[Term], n: int) -> Floats:
    """A constant, and the terms' columns."""
    return np.hstack([np.ones((n, 1)), *(term.values for term in terms)])


def written_terms(study: Study, formula: Formula | None, interpreter: Interpreter) -> list[Term]:
    """The formula's terms and the confounders, or else a term for each column of X."""
    table, coding = Table(study.X, study.X), study.coding
    if formula is None:
        return [
            Term.of(name, frozenset([name]), partial(_coded, study.owners == name), table)
            for name in coding.columns
            if coding.terms[name]
        ]
    trees = {name: ast.Name(name) for name in study.confounders} | formula.trees
    written = [term for term in formula.terms if len(term) == 1]
    added: list[Product] = [
        (name,) for name in study.confounders if name not in formula.columns(written)
    ]
    terms: dict[Product, Term] = {}
    for variables in [*written, *added, *formula.terms[len(written) :]]:
        uses = frozenset(variables if variables in added else formula.columns([variables]))
        columns = partial(interpreter.product, [trees[name] for name in variables])
        whole = Term.of(name := ":".join(variables), uses, columns, table)
        if not whole.values.any():
            raise InputError(f"The term {name} is constant. Take it out of the formula.")
        margins = [terms[other] for other in terms if set(other) < set(variables)]
        term = whole.beyond(margins, study.dependence.weights)
        if not term.width:
            raise InputError(
                f"The term {name} adds nothing to the terms inside it. Take it out of the formula."
            )
        term = term.combined(np.diag(1 / term.values.std(axis=0)))
        terms[variables] = replace(
            term, is_between=name.startswith("between(") and len(variables) == 1
        )
    return list(terms.values())


def slope_columns(
    formula: Formula, slopes: tuple[Product, ...], interpreter: Interpreter, X: Floats
) -> Floats:
    """The columns of a random term, in R's coding, which leaves out a redundant level."""
    table, ones = Table(X, X), np.ones((len(X), 1))
    products = ([formula.trees[name] for name in term] for term in slopes)
    columns = np.hstack([interpreter.product(each, table) if each else ones for each in products])
    # A last row of zeros makes the constant a column like any other.
    columns = columns[:, unaliased(np.pad(columns, [(0, 1), (0, 0)]), np.arange(columns.shape[1]))]
    return columns / np.sqrt((columns**2).mean(axis=0))


def _coded(chosen: np.ndarray, table: Table) -> Floats:
    return table.X[:, chosen]


def _fixed(values: Floats, table: Table) -> Floats:
    return values


def _standardised(columns: Columns, centre: Floats, scale: Floats, table: Table) -> Floats:
    return (columns(table) - centre) / scale


def _combined(parts: list[Columns], matrix: Floats, table: Table) -> Floats:
    return np.hstack([columns(table) for columns in parts]) @ matrix


def _means(columns: Columns, groups: Units, table: Table) -> Floats:
    return groups.means(columns(Table(table.usual, table.usual)))
