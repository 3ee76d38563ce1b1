"""The core potential that belongs to a basis. With a wrong one, or none, an energy is nonsense."""

import re
from functools import cache

from ase.data import atomic_numbers

from tangled.core.errors import TangledError

_LAST_LIGHT = 36  # krypton
# Families that PySCF's list leaves out, or whose potentials it keeps under another name.
_ALWAYS = {
    r"(ccecp(?:he|reg|28|36)?)(?:aug)?ccpv[dtq56]z": r"\1",
    r"bfdv[dtq5]z": "bfdpp",
    r"(?:aug)?ccp(?:wc)?v[dtq5]zpp": "ccpvdzpp",
}
_WHEN_HEAVY = {r"def2mtzvpp?|madef2(?:s|tz|qz)vpp?": "def2tzvp"}
_LIGHT_ALL_ELECTRON = re.compile(
    r"[36]\d{2,3}\+{0,2}g.*|a?[dtq]zp|dz|dzvp2?|tzv|ano|(?:ano)?roos[dt]z|iglo3?|minao|sbkjc|"
    + "|".join(_WHEN_HEAVY)
)


@cache
def core_potential(basis: str, symbol: str) -> list:
    """In PySCF's form, and empty for an all-electron basis. An unknown pair is refused."""
    from pyscf import gto

    key, number = re.sub("[-_]", "", basis), atomic_numbers[symbol]
    stated = gto.mole.BSE_META.get(key)  # its name, and the elements that have a potential
    for pattern, name in (_ALWAYS | _WHEN_HEAVY if number > _LAST_LIGHT else _ALWAYS).items():
        if match := re.fullmatch(pattern, key):
            if found := _loaded(match.expand(name), symbol):
                return found
            break
    else:
        if found := _loaded(key, symbol):  # from the basis's own file
            return found
        if stated and number not in stated[1]:
            return []
        if number <= _LAST_LIGHT and _LIGHT_ALL_ELECTRON.fullmatch(key):
            return []
    raise TangledError(
        f"it is not known which core potential {basis} needs for {symbol}, if any: use another "
        "basis, such as def2-svp or lanl2dz"
    )


def _loaded(name: str, symbol: str) -> list:
    from pyscf import gto

    try:
        return gto.basis.load_ecp(name, symbol)
    except (RuntimeError, LookupError, ValueError, OSError, TypeError):
        return []
