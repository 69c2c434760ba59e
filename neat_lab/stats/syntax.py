"""R's expressions as trees, which are read and never executed."""

import re
from dataclasses import dataclass

from neat_env import InputError

MAX_CHARACTERS = 5_000

_NAME = r"[^\W\d][\w.]*"
_TOKEN = re.compile(rf"\s*(`[^`]+`|{_NAME}|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|\|\||\*\*|\S)")
_POWER = {"~": 1, "|": 2, "||": 2, "+": 3, "-": 3, "*": 4, "/": 4, ":": 5, "^": 7}
_UNARY_POWER = 6
_MAX_DEPTH = 200


@dataclass(frozen=True)
class Node:
    """A column, a number, a call, parentheses or an operator. It prints as R would print it."""

    kind: str
    """``name``, ``number``, ``call``, ``(``, or the operator itself."""
    text: str = ""
    parts: tuple["Node", ...] = ()

    def __str__(self) -> str:
        """The expression, in a form that can be read again."""
        if self.kind in ("call", "("):
            return f"{self.text}({self.parts[0]})"
        if self.kind == "name":
            return self.text if re.fullmatch(_NAME, self.text) else f"`{self.text}`"
        if len(self.parts) == 1:
            return f"{self.kind}{self.parts[0]}"
        return self.text or (self.kind if self.kind in "/:^" else f" {self.kind} ").join(map(str, self.parts))

    @property
    def columns(self) -> list[str]:
        """The columns that it names."""
        return [self.text] if self.kind == "name" else [name for part in self.parts for name in part.columns]


def parse(text: str) -> Node:
    """Read an expression, with R's precedence.

    >>> print(parse("y~log(a+1)*b:c+(1|g)"))
    y ~ log(a + 1) * b:c + (1 | g)
    """
    tokens = ["^" if token == "**" else token for token in _TOKEN.findall(text[: MAX_CHARACTERS + 1])]
    if len(text) > MAX_CHARACTERS or sum(token in _POWER or token == "(" for token in tokens) > _MAX_DEPTH:
        raise InputError(f"the formula is over the limit of {MAX_CHARACTERS:,} characters or {_MAX_DEPTH} operators")
    ahead = ["", *reversed(tokens)]
    tree = _expression(ahead, 0)
    _expect(ahead, "")
    return tree


def _expression(ahead: list[str], floor: int) -> Node:
    left = _operand(ahead)
    while _POWER.get(ahead[-1], 0) > floor:
        operator = ahead.pop()
        left = Node(operator, parts=(left, _expression(ahead, _POWER[operator] - (operator == "^"))))
    return left


def _operand(ahead: list[str]) -> Node:
    token = ahead.pop()
    if token in ("+", "-"):
        return Node(token, parts=(_expression(ahead, _UNARY_POWER),))
    is_name = re.fullmatch(_NAME, token)
    if token == "(" or (is_name and ahead[-1] == "(" and ahead.pop()):
        inside = _expression(ahead, _POWER["~"])
        if is_name and ahead[-1] in (",", "="):
            raise InputError(f"in the formula, {token}(...) has several arguments: only functions of one are supported")
        _expect(ahead, ")")
        return Node("call", token, (inside,)) if is_name else Node("(", parts=(inside,))
    if is_name or (len(token) > 2 and token[0] == "`"):
        return Node("name", token.strip("`"))
    if re.match(r"\.?\d", token):
        return Node("number", token)
    raise InputError(f"the formula has {_shown(token)} where a column's name should be")


def _expect(ahead: list[str], token: str) -> None:
    if (found := ahead.pop()) != token:
        advice = "" if found in ("", ")") else "; put + between terms, and `backticks` round a name with odd characters"
        raise InputError(f"the formula has {_shown(found)} where {_shown(token)} should be{advice}")


def _shown(token: str) -> str:
    return repr(token) if token else "its end"
