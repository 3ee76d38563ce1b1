"""Ising problems as users state them: in a file, in dictionaries, or as a dimod model."""

import json
import numbers
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tangled.core.errors import TangledError, shown
from tangled.core.extras import require_extra
from tangled.io.rows import Row, split_rows
from tangled.io.sheets import first_where, heading_key, listing, on_line, read_table, reading
from tangled.io.text import read_text
from tangled.physics.ising import Ising

_MOST_SPINS, _STRONGEST, _MOST_BYTES = 1000, 1e12, 20 * 10**6
_COLUMNS = {
    "i": r"i|u|source|from|first|row|(spin|node|qubit)[1i]",
    "j": r"j|v|target|to|second|col(umn)?|(spin|node|qubit)[2j]",
    "strength": r"strength|coupling|weight|bias|value|jij",
}
_NUMERIC = re.compile(r"(?i)[-+\u2212]?(nan|inf(inity)?|[.,]?\d[\d.,]*(e[-+]?\d+)?)")
_WHOLE = re.compile(r"[-+]?\d{1,18}(?=([.,]0*)?$)")
_BINARY = "its variables of 0 and 1 become spins of -1 and +1, with the same energies"
Term = tuple[Hashable, Hashable, Any]  # two variables and a strength; one twice makes a field


class Labelled(NamedTuple):
    """A problem, and the user's names for its spins."""

    problem: Ising
    variables: list
    offset: float = 0.0  # of its energy

    def starting_from(self, state: Any) -> "Labelled":
        """From a mapping of the variables, their values in order, or a text such as `+--+`."""
        if isinstance(state, str):
            words = re.findall(r"[-+]?\d+|[^\s,;\[\]]", state.replace("\u2212", "-"))
            state = [{"+": 1, "1": 1, "+1": 1, "-": -1, "-1": -1}.get(word, word) for word in words]
        if isinstance(state, Mapping):
            if missing := [each for each in self.variables if each not in state]:
                raise TangledError(f"the starting state lacks the variables {listing(missing)}")
            state = [state[each] for each in self.variables]
        spins = [*state] if isinstance(state, Iterable) else [state]
        if len(spins) != len(self.variables) or not all(map(_is_spin, spins)):
            raise TangledError(
                f"a starting state has +1 or -1 for each of the {len(self.variables)} variables, "
                f"in the order {listing(self.variables)}: not {shown(spins)}"
            )
        return self._replace(problem=replace(self.problem, start=np.array(spins, dtype=np.int8)))


def _is_spin(value: Any) -> bool:
    return isinstance(value, numbers.Real) and value in (1, -1)


def load_problem(fields: Any, couplings: Any = None) -> Labelled:
    """`fields` is a mapping or a list, with a mapping of pairs; or else a path or a dimod model."""
    if isinstance(fields, str | Path) or hasattr(fields, "to_ising"):
        if couplings is not None:
            raise TangledError("a file or a model has its own couplings: leave out J")
        return _read(fields) if isinstance(fields, str | Path) else _of_model(fields)
    fields, couplings = ({} if each is None else each for each in (fields, couplings))
    if not isinstance(fields, Iterable) or not isinstance(couplings, Mapping):
        raise TangledError("give h as a mapping or a list, and J as a mapping of pairs to numbers")
    for key in couplings:
        if not isinstance(key, tuple) or len(key) != 2 or key[0] == key[1]:
            raise TangledError(f"a key of J is a pair of two variables, not {shown(key)}")
    items = fields.items() if isinstance(fields, Mapping) else enumerate(fields)
    return _of_terms([*((v, v, h) for v, h in items), *((*k, j) for k, j in couplings.items())])


def _of_model(model: Any) -> Labelled:
    fields, couplings, offset = model.to_ising()
    return load_problem(fields, couplings)._replace(offset=float(offset))


def _of_terms(terms: list[Term], binary: bool = False) -> Labelled:
    """Terms on the same variables add up, as in dimod. `binary` ones are of 0 and 1."""
    variables: list = [*dict.fromkeys(name for term in terms for name in term[:2])]
    if not 0 < len(variables) <= _MOST_SPINS:
        raise TangledError(f"a problem has from 1 to {_MOST_SPINS:,} spins, not {len(variables):,}")
    if all(isinstance(each, numbers.Integral) for each in variables):
        variables = sorted(map(int, variables))
    places, matrix = {name: n for n, name in enumerate(variables)}, np.zeros((len(variables),) * 2)
    stated = np.zeros(matrix.shape, dtype=bool)
    for first, second, strength in terms:
        if not isinstance(strength, numbers.Real) or not abs(strength) <= _STRONGEST:  # type: ignore[operator]
            what = f"field of {first}" if first == second else f"coupling of {first} and {second}"
            raise TangledError(
                f"the {what} must be a finite number, of at most 1e12: not {shown(strength)}"
            )
        place = tuple(sorted((places[first], places[second])))
        matrix[place], stated[place] = matrix[place] + float(strength), True
    bonds, fields, offset = np.argwhere(np.triu(stated, 1)), np.diag(matrix).copy(), 0.0
    if binary:  # x = (1 + s) / 2
        matrix = np.triu(matrix, 1) / 4
        offset = fields.sum() / 2 + matrix.sum()
        fields = fields / 2 + (matrix + matrix.T).sum(axis=1)
    return Labelled(Ising(bonds, matrix[tuple(bonds.T)], fields), variables, float(offset))


def _read(path: str | Path) -> Labelled:
    text, suffix = read_text(path, _MOST_BYTES), Path(path).suffix.lower()
    with reading(path) as notes:
        if suffix == ".json" or text.lstrip()[:1] == "{":
            return _of_json(text, notes)
        stated = re.search(r"(?im)^\W*#.*vartype\s*[:=]\s*(\w+)", text)
        vartype = stated[1].upper() if stated else "SPIN"
        if vartype not in ("SPIN", "BINARY"):
            raise TangledError(f"its vartype is {vartype}: use SPIN or BINARY")
        notes += [_BINARY] * (vartype == "BINARY")
        rows = [row for row in split_rows(text) if "vartype" not in " ".join(row.cells).lower()]
        return _of_terms(_terms(rows, notes, adds_up=suffix == ".coo"), vartype == "BINARY")


def _terms(rows: list[Row], notes: list[str], adds_up: bool) -> list[Term]:
    def is_term(row: Row) -> bool:
        return bool(_NUMERIC.fullmatch(row.cell(2)))

    table = read_table(
        [*map(_with_clear_headings, rows)], _COLUMNS, first_data=first_where(is_term)
    )
    table.refuse_long_rows()
    above = [row for row in rows if not row.marked and table.rows and row.line < table.rows[0].line]
    if not table.rows or (not table.by_heading and table.width > len(_COLUMNS)):
        raise TangledError("it needs rows of three cells, i, j and J, where i = j is a field")
    for row in above if not table.by_heading else []:
        if len(row.cells) > 1 and all(map(_WHOLE.match, row.cells[:2])):
            raise TangledError(f"line {row.line} is no row of i, j and J: correct or delete it")
    terms = []
    for row in table.rows:
        with on_line(row):
            if not all(names := [table.cell(row, end) for end in "ij"]):
                raise TangledError("a variable is missing")
            first, second = (int(m[0]) if (m := _WHOLE.match(name)) else name for name in names)
            terms.append((first, second, table.number(row, "strength")))
    for pair, count in Counter(frozenset(term[:2]) for term in terms).items():
        if count > 1 and not adds_up:
            raise TangledError(
                f"{count} rows are for {' and '.join(sorted(map(str, pair)))}: keep one, with the "
                "whole strength"
            )
    notes += table.notes()
    return terms  # type: ignore[return-value]


def _with_clear_headings(row: Row) -> Row:
    """Headings are matched in any letter case, so the usual `J` needs another name.

    Where it is unclear which of two is the strength, the row stays, and its table is refused.
    """
    keys = [*map(heading_key, row.cells)]
    firsts, seconds = (
        [n for n, key in enumerate(keys) if re.fullmatch(_COLUMNS[end], key)] for end in "ij"
    )
    if len(firsts) != 1 or len(seconds) != 2 or any(map(_NUMERIC.fullmatch, row.cells)):
        return row
    places = [n for n in seconds if keys[n] == "j"]
    if len(places) == 2:  # the two spins' headings are in one case
        unlike = [n for n in places if row.cells[n].isupper() != row.cells[firsts[0]].isupper()]
        places = unlike or places[1:] * (firsts[0] < places[0])
    if len(places) != 1:
        return row
    return row._replace(cells=[*row.cells[: places[0]], "strength", *row.cells[places[0] + 1 :]])


def _of_json(text: str, notes: list[str]) -> Labelled:
    require_extra("dwave", "dimod")
    import dimod

    try:
        model = dimod.BinaryQuadraticModel.from_serializable(json.loads(text))
    except (
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
        IndexError,
        OverflowError,
        RecursionError,
    ):
        raise TangledError(
            "it is not the JSON of a dimod model: write that of bqm.to_serializable(), or rows of "
            "i, j and J"
        ) from None
    notes += [_BINARY] * (model.vartype is dimod.BINARY)
    return _of_model(model)
