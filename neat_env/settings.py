"""Checking and overriding frozen dataclasses of hyperparameters."""

import dataclasses
import math
import typing
from collections.abc import Iterable
from typing import Any, Literal, TypeVar

from neat_env.errors import InputError

Settings = TypeVar("Settings", bound=Any)

_BOOLEANS = {"true": True, "false": False, "1": True, "0": False}


def require_positive(settings: object, *names: str, or_zero: bool = False) -> None:
    """Refuse a named field that is not a finite number above zero."""
    for name in names:
        value = getattr(settings, name)
        if not (math.isfinite(value) and (value >= 0 if or_zero else value > 0)):
            raise InputError(f"{name} must be {'zero or more' if or_zero else 'above zero'} and finite, not {value}")


def override(settings: Settings, assignments: Iterable[str]) -> Settings:
    """A copy of ``settings`` with each ``key=value`` applied, converted to its field's type."""
    types = typing.get_type_hints(type(settings))
    known = [field.name for field in dataclasses.fields(settings)]
    changes = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        key = key.replace("-", "_")
        if not equals or key not in known:
            listing = ", ".join(f"{name}={getattr(settings, name)}" for name in known)
            problem = f"unknown setting {key!r}" if equals else f"expected key=value, not {assignment!r}"
            raise InputError(f"{problem}. The settings are: {listing}")
        changes[key] = _convert(key, text, types[key])
    return dataclasses.replace(settings, **changes)


def _convert(key: str, text: str, kind: Any) -> Any:
    if typing.get_origin(kind) is Literal:
        if text not in typing.get_args(kind):
            raise InputError(f"{key} must be one of {', '.join(typing.get_args(kind))}, not {text!r}")
        return text
    try:
        return _BOOLEANS[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        wanted = {bool: "true or false", int: "a whole number"}.get(kind, "a number")
        raise InputError(f"{key} must be {wanted}, not {text!r}") from None
