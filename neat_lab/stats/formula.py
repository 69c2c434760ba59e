"""lme4's formulas, expanded to their terms."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import TypeAlias

from neat_env import InputError
from neat_lab.stats.syntax import Node, parse

MAX_COEFFICIENTS = 300

Term: TypeAlias = tuple[Node, ...]
"""The variables that are multiplied. The intercept has none."""


@dataclass(frozen=True)
class RandomTerm:
    """``(terms | group)``, or with ``||`` if they are not correlated."""

    terms: tuple[Term, ...]
    group: Term
    correlated: bool


@dataclass(frozen=True)
class Formula:
    """A response, and terms in R's order: the intercept, main effects, then interactions."""

    text: str
    response: Node
    fixed: tuple[Term, ...]
    random: tuple[RandomTerm, ...]

    @property
    def variables(self) -> list[Node]:
        """The response and the predictors, once each, without the grouping factors."""
        slopes = chain.from_iterable(part.terms for part in self.random)
        return list(dict.fromkeys(chain([self.response], *self.fixed, *slopes)))

    @property
    def columns(self) -> list[str]:
        """Each column that the model reads."""
        nodes = chain(self.variables, *(part.group for part in self.random))
        return list(dict.fromkeys(name for node in nodes for name in node.columns))


def label(term: Term) -> str:
    """A term as it is written."""
    return ":".join(map(str, term)) or "(Intercept)"


def parse_formula(text: str) -> Formula:
    """Read an lme4 formula.

    >>> formula = parse_formula("y ~ (a + b) * c - b:c + (1 | school/pupil)")
    >>> [label(term) for term in formula.fixed], [label(part.group) for part in formula.random]
    (['(Intercept)', 'a', 'b', 'c', 'a:c'], ['school', 'school:pupil'])
    """
    tree = parse(text)
    if tree.kind != "~" or not tree.parts[0].columns or tree.parts[0].kind == "~":
        raise InputError("a formula has a response, one ~ and terms, as in 'total_ms ~ length + (1 | subject)'")
    response, right = tree.parts
    summands = list(_summands(right))
    random = [part for plus, node in summands if plus and _is_random(node) for part in _random_terms(node.parts[0])]
    fixed = _terms([(plus, node) for plus, node in summands if not (plus and _is_random(node))])
    if not fixed:
        raise InputError("the formula has no fixed effect, not even an intercept")
    if any(response in term for term in fixed):
        raise InputError(f"{response} is both the response and a predictor")
    effects = [(frozenset(term), frozenset(part.group)) for part in random for term in part.terms]
    if again := [effect for effect in effects if effects.count(effect) > 1]:
        term, group = (label(tuple(sorted(nodes, key=str))) for nodes in again[0])
        raise InputError(f"the formula has the random {term} by {group} twice; (0 + x | g) is a slope alone")
    return Formula(str(tree), response, fixed, tuple(random))


def _is_random(node: Node) -> bool:
    return node.kind == "(" and node.parts[0].kind in ("|", "||")


def _random_terms(bar: Node) -> list[RandomTerm]:
    terms, groups = _terms(list(_summands(bar.parts[0]))), _expand(bar.parts[1])
    if not terms or not groups:
        raise InputError(f"the random term ({bar}) is empty")
    return [RandomTerm(terms, group, bar.kind == "|") for group in groups]


def _summands(node: Node, plus: bool = True) -> Iterator[tuple[bool, Node]]:
    if node.kind in ("+", "-"):
        if len(node.parts) == 2:
            yield from _summands(node.parts[0], plus)
        yield from _summands(node.parts[-1], plus == (node.kind == "+"))
    else:
        yield plus, node


def _terms(summands: list[tuple[bool, Node]], intercept: bool = True) -> tuple[Term, ...]:
    terms: list[Term] = [()] * intercept
    for plus, node in summands:
        is_constant = node.kind == "number" and node.text in ("0", "1")
        found: list[Term] = [()] if is_constant else _expand(node)
        if plus != (is_constant and node.text == "0"):
            terms = _distinct(terms + found)
        else:
            terms = [term for term in terms if set(term) not in map(set, found)]
    return tuple(sorted(terms, key=len))


def _expand(node: Node) -> list[Term]:
    if node.kind in ("name", "call"):
        return [(node,)]
    if node.kind == "(" and not _is_random(node):
        return list(_terms(list(_summands(node.parts[0])), intercept=False))
    if node.kind == "^" and node.parts[0].kind == "(" and node.parts[1].text.isdecimal():
        terms = base = _expand(node.parts[0])
        for _ in range(min(int(node.parts[1].text), len(base)) - 1):
            terms = _distinct(terms + _products(terms, base))
        return terms
    if node.kind in (":", "*", "/"):
        left, right = map(_expand, node.parts)
        if node.kind == "/":
            return _distinct(left + _products([tuple(chain(*left))], right))
        return _distinct((left + right) * (node.kind == "*") + _products(left, right))
    if node.kind in ("(", "|", "||"):
        raise InputError("add each random term with + and in its own parentheses, as in '+ (1 | subject)'")
    raise InputError(f"{node} is not a term of a formula; write arithmetic inside I(), as in I(x^2)")


def _products(left: list[Term], right: list[Term]) -> list[Term]:
    return [tuple(dict.fromkeys(first + second)) for first in left for second in right]


def _distinct(terms: list[Term]) -> list[Term]:
    found: dict[frozenset[Node], Term] = {}
    for term in terms:
        if len(found) > MAX_COEFFICIENTS:
            raise InputError(f"the formula is over the limit of {MAX_COEFFICIENTS} terms")
        found.setdefault(frozenset(term), term)
    return list(found.values())
