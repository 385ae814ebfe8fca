"""A formula's variables on any table, interpreted from a list of functions so that no code runs."""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from metricsdr.core.arrays import Floats, require_finite
from metricsdr.core.errors import InputError, Option
from metricsdr.core.ids import subject_name
from metricsdr.core.memory import require_memory
from metricsdr.core.resampling import Units
from metricsdr.data.study import Study

FACTORS = ("C", "factor", "relevel")
_ELEMENTWISE = ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs", "sin", "cos")
_BASES = ("poly", "bs", "ns", "spline")
_OPERATORS: dict[type, Callable[..., Any]] = {
    **{ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide},
    **{ast.Pow: np.power, ast.USub: np.negative, ast.UAdd: np.positive},
    **{ast.Lt: np.less, ast.LtE: np.less_equal, ast.Gt: np.greater, ast.GtE: np.greater_equal},
    **{ast.Eq: np.equal, ast.NotEq: np.not_equal},
}
_WIDEST_BASIS = 20


@dataclass(frozen=True)
class Table:
    """Coded predictors, and those that give the groups' means. A contrast sets either."""

    X: Floats
    usual: Floats


def crossed(first: Floats, second: Floats) -> Floats:
    size = first.size * second.shape[1]
    require_memory(4 * size, "An interaction of so many levels", "Merge some levels.")
    return (first[:, :, None] * second[:, None, :]).reshape(len(first), -1)


class Interpreter:
    """A factor has a column for every level. Levels and knots are learned from the first table."""

    def __init__(self, study: Study, groups: Units | None) -> None:
        self._study, self._groups = study, groups
        self._learned: dict[ast.expr, Any] = {}

    def product(self, variables: list[ast.expr], table: Table) -> Floats:
        with np.errstate(all="ignore"):
            return reduce(crossed, (self._value(node, table) for node in variables))

    def _value(self, node: ast.expr, table: Table) -> Floats:
        match node:
            case ast.Name(name):
                coded = table.X[:, self._study.owners == name]
                is_factor = self._study.coding.levels_of(name) is not None
                return np.c_[1 - coded.sum(axis=1), coded] if is_factor else coded
            case ast.Constant(int() | float() as number) if abs(number) < 1e300:
                return np.full((len(table.X), 1), float(number))
            case ast.BinOp(a, ast.MatMult(), b):
                return self.product([a, b], table)
            case ast.UnaryOp(operator, only) if type(operator) in _OPERATORS:
                return self._computed(node, _OPERATORS[type(operator)], table, only)
            case ast.BinOp(a, op, b) | ast.Compare(a, [op], [b]) if type(op) in _OPERATORS:
                return self._computed(node, _OPERATORS[type(op)], table, a, b)
            case ast.Call(
                ast.Name(name) | ast.Attribute(ast.Name("np" | "as"), name), given, named
            ):
                return self._call(node, name, given + [each.value for each in named], table)
        raise _unknown(node)

    def _call(self, node: ast.expr, function: str, given: list[ast.expr], table: Table) -> Floats:
        match function, given:
            case name, [x] if name in _ELEMENTWISE:
                return self._computed(node, getattr(np, name), table, x)
            case "I", [x]:
                return self._value(x, table)
            case name, [x, *reference] if name in FACTORS and len(reference) < 2:
                values = self._value(x, table)
                levels = self._learned.setdefault(node, np.unique(values, axis=0))
                if len(levels) == len(values):
                    raise InputError(f"{ast.unparse(node)} has a level for every row. Drop C().")
                return 1.0 * (values[:, None] == levels).all(axis=2)
            case "spline", [x]:
                return self._call(node, "ns", [x, ast.Constant(4)], table)
            case name, [x, ast.Constant(int(size))] if name in _BASES and 0 < size <= _WIDEST_BASIS:
                return self._computed(node, lambda v: self._basis(node, name, v, size), table, x)
            case "set", [_, *_]:
                return np.hstack([self._value(x, table) for x in given])
            case "between" | "within", [x]:
                if self._groups is None:
                    fault = f"{function}() needs to know the groups. Give "
                    raise InputError(fault, Option("groups"), ".")
                means = self._groups.means(self._value(x, Table(table.usual, table.usual)))
                if function == "between":
                    return means
                departures = self._value(x, table) - means
                return departures * (np.abs(departures) > 1e-12 * np.abs(means).max(axis=0))
        raise _unknown(node)

    def _basis(self, node: ast.expr, kind: str, values: Floats, size: int) -> Floats:
        """With a constant, it spans what R's function of that name does."""
        from scipy.interpolate import BSpline, CubicSpline

        seen, x = self._learned.setdefault(node, values[:, 0]), values[:, 0]
        if kind == "poly":
            return ((values - seen.mean()) / np.ptp(seen)) ** np.arange(1, size + 1)
        knots = np.unique(
            np.quantile(seen, np.linspace(0, 1, max(size + 1 - 2 * (kind == "bs"), 2)))
        )
        if len(knots) < 2:
            return values
        if kind == "bs":
            return BSpline(np.pad(knots, 3, "edge"), np.eye(len(knots) + 2), 3)(x)
        spline, inside = (
            CubicSpline(knots, np.eye(len(knots)), bc_type="natural"),
            x.clip(*knots[[0, -1]]),
        )
        return spline(inside) + spline(inside, 1) * (x - inside)[:, None]

    def _computed(
        self, node: ast.expr, function: Callable[..., Any], table: Table, *nodes: ast.expr
    ) -> Floats:
        values, text = [self._value(each, table) for each in nodes], ast.unparse(node)
        if any(value.shape[1] != 1 for value in values):
            raise InputError(f"The formula's {text} needs numbers, and not a factor or a set.")
        columns = 1.0 * function(*values)
        require_finite(columns, lambda i, _: f"{text} of {subject_name(self._study.ids, i)}")
        return columns


def _unknown(node: ast.expr) -> InputError:
    return InputError(
        f"A formula cannot hold {ast.unparse(node)[:80]}. It may have columns, arithmetic, "
        f"comparisons, {', '.join(_ELEMENTWISE)}, I(x), C(x, reference), poly(x, degree), "
        f"ns(x, df), bs(x, df) up to {_WIDEST_BASIS} columns, set(a, b), within(x) and between(x). "
        "Add anything else to X as a column."
    )
