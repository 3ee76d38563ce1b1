"""Our own error for an argument of the wrong type."""

import functools
import inspect
import numbers
from collections.abc import Callable, Iterable, Mapping
from types import NoneType, UnionType
from typing import Any, ParamSpec, TypeVar, Union, get_args, get_origin

from tangled.core.errors import TangledError, shown

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_NUMBERS = {int: numbers.Integral, float: numbers.Real}
_WORDS: dict[Any, str] = {
    str: "a text",
    int: "a whole number",
    float: "a number",
    bool: "True or False",
    NoneType: "None",
    Iterable: "a list",
    Mapping: "a mapping",
    Callable: "a function",
}


def names_wrong_types(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """If `function` fails, and an argument does not fit its annotation, the error says that.

    Nothing is checked before it fails, so whatever worked by duck typing still does.
    """

    @functools.wraps(function)
    def call(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        try:
            return function(*arguments, **options)
        except TangledError:
            raise
        except (TypeError, AttributeError, ValueError, LookupError) as error:
            signature = inspect.signature(function)
            for name, value in signature.bind(*arguments, **options).arguments.items():
                parameter = signature.parameters[name]
                if parameter.kind < parameter.VAR_KEYWORD and not _fits(
                    value, parameter.annotation
                ):
                    wanted = _in_words(parameter.annotation)
                    raise TangledError(f"{name} must be {wanted}, not {shown(value)}") from error
            raise

    return call


def _fits(value: Any, annotation: Any) -> bool:
    kind, inner = get_origin(annotation) or annotation, get_args(annotation)
    if kind in (Union, UnionType):
        return any(_fits(value, each) for each in inner)
    if kind in (Any, inspect.Parameter.empty):
        return True
    if not isinstance(value, _NUMBERS.get(kind, kind)):
        return False
    listed = kind is not Callable and isinstance(value, list | tuple | dict)
    return not (listed and inner) or all(_fits(each, inner[0]) for each in value)


def _in_words(annotation: Any) -> str:
    kind, inner = get_origin(annotation) or annotation, get_args(annotation)
    if kind in (Union, UnionType):
        return " or ".join(dict.fromkeys(map(_in_words, inner)))
    if kind is Iterable and inner[0] is not Any:
        return f"a list, each entry {_in_words(inner[0])}"
    return _WORDS.get(kind) or f"a {kind.__name__.removesuffix('Like')}"
