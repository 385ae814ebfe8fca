"""R's and lme4's language of terms. formulaic reads the text, and this expands its operators."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from metricsdr.core.errors import InputError, Option, listing
from metricsdr.model import constants

Product = tuple[str, ...]  # the variables of one term, as written; none for the constant

LONGEST, DEEPEST = 10_000, 30
_PRECEDENCE = {"~": 0, "|": 1, "||": 1, "+": 2, "-": 2, "*": 3, "/": 3, "in": 4, ":": 5, "**": 6}
# A quoted name, a text, or a word that is neither a function nor a keyword argument.
_WORDS = re.compile(r"""`[^`]*`|"[^"]*"|'[^']*'|(?<![\w.%])[^\W\d][\w.]*+(?!\s*(\(|=[^=]))""")


@dataclass(frozen=True)
class RandomTerm:
    """(slopes | grouping), in which the empty product is the intercept."""

    slopes: tuple[Product, ...]
    grouping: Product
    correlated: bool


class Formula:
    """`terms` in R's order, the `random` ones, and the syntax tree of each variable in them."""

    def __init__(self, text: str, columns: list[str], groups: Sequence[str] = ()) -> None:
        if not isinstance(text, str):
            raise InputError(Option("formula"), f" is {text!r}; give text, such as 'a + b'.")
        self.text, self.trees = text, dict[str, ast.expr]()
        self.random: list[RandomTerm] = []
        self.unused: list[str] = []
        self._words: list[str] = []
        self._groups = groups
        try:
            tree = self._parsed()
            if getattr(getattr(tree, "operator", None), "symbol", "") == "~":
                columns = [name for name in columns if name != self._plain(str(tree.args[0]))]
                tree = tree.args[-1]
            self._columns = columns
            if (
                getattr(getattr(tree, "operator", None), "symbol", "") in ("|", "||")
                and "(" not in text
            ):
                raise self.error("has several parts. Join its terms by +, as in x + (1 | group)")
            terms = self._expanded(tree)
        except RecursionError:
            raise self.error("is too long or too deeply nested. Simplify it") from None
        self.grouping_columns = self.columns([term.grouping for term in self.random])
        named = [term for term in terms if term]
        if re.search(r"(?<![\w.])\.(?![\w.])", _WORDS.sub("_", text)):  # the dot means predictors
            named = [term for term in named if set(term).isdisjoint(self.grouping_columns)]
        if None in terms:
            raise self.error("removes the constant, which the model always has. Take out the 0")
        self.terms: list[Product] = sorted(named, key=len)

    def error(self, fault: str) -> InputError:
        return InputError(Option("formula", self.text[:200]), f" {fault}.")

    def nodes(self, terms: Sequence[Product]) -> Iterator[ast.AST]:
        """All that stands in these terms' variables, but for the names of functions."""
        for name in dict.fromkeys(name for term in terms for name in term):
            nodes = list(ast.walk(self.trees[name]))
            called = [n for c in nodes if isinstance(c, ast.Call) for n in ast.walk(c.func)]
            yield from (node for node in nodes if node not in called)

    def columns(self, terms: Sequence[Product]) -> list[str]:
        """The columns that these terms use, once for each mention."""
        return [node.id for node in self.nodes(terms) if isinstance(node, ast.Name)]

    def _parsed(self) -> Any:
        from formulaic.errors import FormulaicError
        from formulaic.parser.algos import tokenize, tokens_to_ast
        from formulaic.parser.types import Operator, OperatorResolver

        class Resolver(OperatorResolver):
            operators = [  # noqa: RUF012
                *(
                    Operator(symbol, arity=2, precedence=rank, associativity="left")
                    for symbol, rank in _PRECEDENCE.items()
                ),
                *(Operator(s, arity=1, precedence=_PRECEDENCE[s], fixity="prefix") for s in "~-"),
            ]

        if len(self.text) > LONGEST:
            raise self.error(f"has over {LONGEST:,} characters. Write '.' for all columns")
        depth = 0
        for bracket in re.findall("[()]", text := _WORDS.sub(self._stand_in, self.text)):
            if (depth := depth + (1 if bracket == "(" else -1)) > DEEPEST:
                raise self.error(f"nests over {DEEPEST} brackets. Simplify it")
        try:
            return tokens_to_ast(tokenize(text.replace("^", "**")), Resolver())
        except FormulaicError as error:
            reason = self._plain(str(error).splitlines()[0].rstrip("."))[:200]
            raise self.error(f"cannot be read: {reason}") from error
        except AttributeError as error:  # what formulaic raises for brackets that do not match
            raise self.error("cannot be read: its brackets do not match") from error

    def _stand_in(self, word: re.Match[str]) -> str:
        """Python's grammar then reads any column's name, such as `yield` or `dose (µg)`."""
        self._words.append(word[0])
        return f"_{len(self._words) - 1}_"

    def _plain(self, text: str) -> str:
        return re.sub(r"\b_(\d+)_\b", lambda found: self._words[int(found[1])].strip("`"), text)

    def _expanded(self, node: Any) -> list[Any]:
        """The node's products. None among them says that the constant was removed."""
        if node is None or not hasattr(node, "operator"):
            return self._leaf(str(node or 1))
        symbol, sides = node.operator.symbol, list(node.args)
        if symbol == "**":
            return self._power(self._expanded(sides[0]), str(sides[1]))
        *first, right = map(self._expanded, sides)
        left = first[0] if first else []
        everything = [tuple(dict.fromkeys(name for term in left for name in term or ()))]
        match symbol:
            case "+":
                return self._distinct(left + right)
            case "-":
                return self._without(left, right)
            case ":" | "in":
                return self._crossed(left, right)
            case "*":
                return self._distinct(left + right + self._crossed(left, right))
            case "/":
                return self._distinct(left + self._crossed(everything, right))
            case "|" | "||" if all(right) and (slopes := [()] * (None not in left) + left):
                kept = tuple(term for term in self._distinct(slopes) if term is not None)
                self.random += [RandomTerm(kept, term, symbol == "|") for term in right]
                return []
        raise self.error(f"cannot be read: {symbol} is out of place")

    def _leaf(self, source: str) -> list[Any]:
        if source in ("0", "1"):
            return [() if source == "1" else None]
        if source == ".":
            self.trees |= {name: ast.Name(name) for name in self._columns}
            return [(name,) for name in self._columns]
        try:
            tree = ast.parse(source.replace(":", "@"), mode="eval").body
        except (SyntaxError, MemoryError) as error:
            raise self.error(f"cannot be read at {self._plain(source)[:80]}") from error
        name = self._plain(ast.unparse(tree).replace(" @ ", ":"))
        self.trees[name] = _Restoring(self._words).visit(tree)
        if not (columns := self.columns([(name,)])):
            raise self.error(f"cannot hold {name} as a term. Put arithmetic inside I()")
        if unknown := [
            column for column in columns if column not in {*self._columns, *self._groups}
        ]:
            raise InputError(
                f"The formula names {unknown[0]}, which is not a column of X. Choose from "
                f"{listing(self._columns, 20)}, and put odd names in `backticks`."
            )
        return [(name,)]

    def _distinct(self, terms: list[Any]) -> list[Any]:
        first = {term and frozenset(term): term for term in reversed(terms)}
        return [first[key] for key in dict.fromkeys(term and frozenset(term) for term in terms)]

    def _crossed(self, left: list[Any], right: list[Any]) -> list[Product]:
        if not all([*left, *right]) or not left or not right:
            raise self.error("crosses a number or a random term. Join those by +")
        if len(left) * len(right) > constants.MOST_COLUMNS:
            raise self.error(f"expands to over {constants.MOST_COLUMNS} terms. Use fewer")
        return self._distinct([tuple(dict.fromkeys(a + b)) for a, b in product(left, right)])

    def _power(self, terms: list[Any], exponent: str) -> list[Product]:
        if not exponent.isdigit() or not 2 <= int(exponent[:9]) <= len(terms):
            raise self.error(
                "has a power that adds no term: (a + b + c)^2 means their interactions up to that "
                "order. For a square, write I(x^2)"
            )
        crossed = terms
        for _ in range(int(exponent) - 1):
            crossed = self._distinct(crossed + self._crossed(crossed, terms))
        return crossed

    def _without(self, terms: list[Any], removed: list[Any]) -> list[Any]:
        have, gone = ({frozenset(term) for term in side if term} for side in (terms, removed))
        if absent := gone - have:
            raise self.error(f"takes away {':'.join(absent.pop())}, which it does not have")
        kept = [term for term in terms if not term or frozenset(term) not in gone]
        return kept + [None] * (() in removed)


@dataclass
class _Restoring(ast.NodeTransformer):
    words: list[str]

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if not (found := re.fullmatch(r"_(\d+)_", node.id)):
            return node
        word = self.words[int(found[1])]
        return ast.Constant(word[1:-1]) if word[0] in "'\"" else ast.Name(word.strip("`"))
