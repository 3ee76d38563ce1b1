"""Spec strings: `name:key=value,key=value`, and `module:object` for a user's own code."""

import dataclasses
import hashlib
import importlib
import inspect
import json
import numbers
import pickle
import re
import sys
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NewType

from tangled.core.errors import TangledError, shown, unknown
from tangled.io.numerals import parse_count, parse_number

Parser = Callable[[str, str], Any]  # (text, the parameter's name) -> value
Verbatim = NewType("Verbatim", str)  # a parameter whose letter case matters
_MOST_NESTED = 20


def split_outside_brackets(text: str, most: int = -1) -> list[str]:
    """Split at the first `most` commas that no parenthesis or bracket encloses."""
    parts, depth = [""], 0
    for place, character in enumerate(text):
        depth += (character in "([") - (character in ")]")
        if depth < 0:
            break
        splits = character == "," and depth == 0 and len(parts) - 1 != most
        if splits and not _is_inside_number(parts[-1], text[place + 1 : place + 5]):
            parts.append("")
        else:
            parts[-1] += character
    if depth:
        raise TangledError(f"the brackets in {shown(text)} do not match: close each one that opens")
    return [unwrap(part) for part in parts]


def _is_inside_number(before: str, after: str) -> bool:
    """No value starts with a 0 and a digit, so 1,000 and 0,05 are one number each."""
    return bool(re.match(r"0\d", after) and re.search(r"(^|[\s=(])\d[\d,]*$", before[-40:]))


def split_values(text: str) -> list[str]:
    """A list of values. A part such as `seed=3` belongs to the spec before it."""
    values: list[str] = []
    for part in split_outside_brackets(text):
        if values and ":" in values[-1] and re.match(r"[\w-]+\s*=", part):
            values[-1] += f",{part}"
        else:
            values.append(part)
    return values


def unwrap(text: str) -> str:
    """`text` without the spaces and the pair of parentheses around it."""
    text = text.strip()
    return text[1:-1].strip() if text[:1] == "(" and text[-1:] == ")" else text


def parse_parameters(text: str, owner: str, parsers: Mapping[str, Parser]) -> dict[str, Any]:
    """Read `key=value,key=value`, for the keys that `parsers` knows."""
    values = {}
    for part in _parameters(text):
        key, equals, value = part.partition("=")
        key = parameter_key(key)
        if not equals:
            raise TangledError(f"{part!r} in {owner} has no value: write key=value")
        if key not in parsers:
            raise unknown(f"{owner} parameter", key, parsers)
        if key in values:
            raise TangledError(f"{owner} sets {key} twice: keep one")
        values[key] = parsers[key](unwrap(value), key)
    return values


def _parameters(text: str) -> list[str]:
    """Digits after a comma are no parameter, but the rest of a number: 1,500 or 0,5."""
    if text.count(":") > _MOST_NESTED:
        raise TangledError(f"a spec holds at most {_MOST_NESTED} others: nest fewer")
    parts: list[str] = []
    for part in split_outside_brackets(text) if text.strip() else []:
        if parts and parts[-1][-1:].isdigit() and re.fullmatch(r"\d[\d.]*([eE][-+]?\d+)?", part):
            parts[-1] += f",{part}"
        else:
            parts.append(part)
    return parts


def parse_literal(text: str, _: str) -> Any:
    """A number, a list or a flag as JSON or Python would write it, or else the text itself."""
    for written in (text.lower(), f"[{text.lower()}]"):  # a tuple has lost its parentheses
        with suppress(ValueError, RecursionError):
            return json.loads(written, parse_constant=int)
    return text


def keyword_arguments(text: str, function: Any, owner: str, given: int) -> dict[str, Any]:
    """Read `key=value,...` for the parameters of a `function` after its first `given` ones."""
    taken = [*inspect.signature(function).parameters.values()]
    names = [each.name for each in taken[given:] if not str(each).startswith("*")]
    if any(each.kind is each.VAR_KEYWORD for each in taken):
        names += [part.partition("=")[0].strip() for part in _parameters(text)]
    if not names:
        raise TangledError(f"{owner} takes no parameters: add them to its definition")
    spelt = {parameter_key(name): name for name in reversed(names)}
    values = parse_parameters(text, owner, dict.fromkeys(spelt, parse_literal))
    return {spelt[key]: value for key, value in values.items()}


def field_parsers(kind: Any, others: Mapping[Any, Parser] = {}) -> dict[str, Parser]:
    """A parser for each field of a dataclass, by its type. `others` adds types."""
    parsers = {
        int: parse_count,
        float: parse_number,
        str: lambda word, _: word.lower(),
        Verbatim: lambda word, _: word,
        **others,
    }
    parsers |= {kind | None: parsers[kind] for kind in (int, float)}
    return {field.name: parsers[field.type] for field in dataclasses.fields(kind)}


def with_parameters(source: str, changes: Mapping[str, object]) -> str:
    """The spec `source`, with these parameters added or replaced."""
    name, parameters = split_user_spec(unwrap(source))
    if not names_user_object(name):
        name, _, parameters = unwrap(source).partition(":")
    parts = _parameters(parameters)
    kept = [part for part in parts if parameter_key(part.partition("=")[0]) not in changes]
    return f"{name}:{','.join([*kept, *(f'{key}=({value})' for key, value in changes.items())])}"


def parameter_key(text: str) -> str:
    return text.strip().lower().replace("-", "_")


def names_user_object(text: str) -> bool:
    return re.fullmatch(r"(?!\d)\w+(\.\w+)*:(?!\d)\w+(\.\w+)*", text) is not None


def split_user_spec(text: str) -> tuple[str, str]:
    """`module:object`, and the parameters that follow it after a colon or a comma."""
    match = re.fullmatch(r"([\w.]+:[\w.]+)\s*[:,](.*)", text)
    return (match[1], match[2].strip()) if match else (text, "")


def import_object(text: str) -> Any:
    """Import `module:object`, also from the current folder. Never call it on a stored name."""
    module_name, _, path = text.partition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    importlib.invalidate_caches()
    try:
        found = importlib.import_module(module_name)
    except Exception as error:
        raise TangledError(
            f"cannot import {module_name!r} ({type(error).__name__}: {error}): "
            "put a working module in this folder or on PYTHONPATH"
        ) from error
    for name in path.split("."):
        if not hasattr(found, name):
            raise unknown(f"{module_name} object", name, [n for n in dir(found) if n[0] != "_"])
        found = getattr(found, name)
    return found


def user_object(source: Any) -> Any:
    """The object itself, or the one that a `module:object` text names."""
    return import_object(source) if isinstance(source, str) else source


def user_name(source: Any) -> str:
    return source if isinstance(source, str) else getattr(source, "__name__", type(source).__name__)


def code_identity(source: Any) -> dict[str, str]:
    """The name of a user's code, and a digest that changes when the code does.

    Any `version` that the code declares is part of it, and stands for the data that it reads.
    """
    code = user_object(source)
    owner = code if hasattr(code, "__qualname__") else type(code)
    checksum = hashlib.sha256()
    with suppress(OSError, TypeError):  # a notebook's cell has no file
        checksum.update(Path(inspect.getfile(owner)).read_bytes())
    if not isinstance(source, str):  # closures and instances differ in more than their file
        import cloudpickle

        try:
            checksum.update(cloudpickle.dumps(code))
        except (TypeError, pickle.PicklingError):
            checksum.update(uuid.uuid4().bytes)
    version = getattr(code, "version", None)
    if not isinstance(version, str | numbers.Real | None):
        raise TangledError(f"{user_name(source)}.version must be a text or a number: {version!r}")
    found = {"code": user_name(source), "source": checksum.hexdigest()[:24]}
    return found | ({} if version in (None, "") else {"version": str(version)})


def has_unversioned_code(identity: Any) -> bool:
    """Whether an identity, at any depth, names a user's code that declares no version."""
    if isinstance(identity, dict):
        own = {"code", "source"} <= identity.keys() and "version" not in identity
        return own or any(map(has_unversioned_code, identity.values()))
    return isinstance(identity, list | tuple) and any(map(has_unversioned_code, identity))


def without_source(identity: Any) -> Any:
    """An identity that knows a user's code by its name alone."""
    if not isinstance(identity, dict):
        return identity
    dropped = ("source", "version") if "code" in identity else ()
    return {key: without_source(value) for key, value in identity.items() if key not in dropped}


def call_user_code(name: str, function: Callable[..., Any], *arguments: object) -> Any:
    """Call a user's function, and name it in the error if it fails."""
    try:
        return function(*arguments)
    except TangledError:
        raise
    except Exception as error:
        raise TangledError(f"{name} failed with {type(error).__name__}: {error}") from error
