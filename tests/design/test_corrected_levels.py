"""The correction to the gap S1 - T1, and ADC(2), which checks it."""

import numpy as np
import pytest
from pyscf import adc, scf

from tangled import design_chromophore, levels
from tangled.design.tasks.chromophores import adc2, methods
from tangled.design.tasks.chromophores.gap_correction import GapCorrection
from tangled.design.tasks.chromophores.skeletons import read_skeleton
from tangled.design.tasks.molecules.calculators import pyscf_molecule

pytestmark = pytest.mark.slow

# ADC(2) gaps from kjelljorner/ppp-invest, of molecules that the correction was not fitted to.
UNSEEN = {
    "c1cc2ccnc-2ncn1": 0.102,
    "c1cc2cncc-2cnn1": 0.327,
    "c1cnc2ccnc-2nn1": 0.278,
    "c1cncc2ccnc-2c1": 0.120,
    "c1ncc2cnnncc1-2": 0.345,
    "c1nncc2cncc-2n1": 0.275,
}


def gaps(found):
    return np.array([each["s1"] - each["t1"] for each in found])


def test_the_corrected_gap_is_nearer_and_says_where_it_knows_nothing():
    fitted, plain = (abs(gaps(levels(UNSEEN, x)) - [*UNSEEN.values()]) for x in ("fitted", "fci"))
    assert fitted.mean() < 0.08 < plain.mean()
    molecules = "c1ncc2cncc-2cn1", "C=Cc1ncc2cccc-2cn1", "c1ccc2ncccc2c1", "Nc1ccccc1"
    known, substituted, other, amine = levels(molecules)
    assert known["s1"] < known["t1"]
    assert 2 * known["gap_error"] < substituted["gap_error"] < other["gap_error"]
    assert other["s1"] == levels(molecules[2], "fci")[0]["s1"]
    assert amine["error"] > 2 * other["error"]


def test_a_fit_finds_a_smooth_miss_within_its_errors():
    seen = np.random.default_rng(0).normal(size=(90, 3))
    misses = 0.3 * np.sin(seen[:, 0])
    fit = GapCorrection.fitted(np.array(["a"] * 60), seen[:60], misses[:60])
    found, errors = np.array([fit.predict("a", each) for each in seen[60:]]).T
    assert (abs(found - misses[60:]) < 2 * errors).all() and np.median(errors) < 0.06
    assert fit.predict("b", seen[0])[0] == 0


def test_adc2_equals_pyscfs_unrestricted_one():
    (found,) = levels("C=N", "ADC(2)", full=True)
    field = scf.UHF(pyscf_molecule(adc2.relaxed(read_skeleton("C=N")), adc2.BASIS)).run()
    peer = adc.ADC(field, frozen=(2, 2)).set(method_type="ee", verbose=0)
    energies, _, strengths, _ = peer.kernel(nroots=3)
    assert [found[key] for key in ("t1", "s1", "t2")] == pytest.approx(
        27.2114 * energies, abs=0.005
    )
    assert found["strength"] == pytest.approx(strengths[1], rel=0.2)
    assert (found["s1_kind"], found["t1_kind"]) == ("n-π*", "n-π*")


def test_a_report_sets_checks_beside_the_model_and_keeps_them(tmp_path, monkeypatch):
    asked = []

    def quick(atoms, extras, guesses):
        asked.append(atoms)
        return {"s1": 2.5, "t1": 2.75, "s1_kind": "π-π*", "t1_kind": "n-π*"}

    monkeypatch.setattr(adc2, "adc2_levels", quick)
    options = {"atoms": 8, "calls": 10, "keep": 3, "strategy": "revise"}
    design_chromophore("inverted", tmp_path, **options)
    for checks in 1, 2:
        found = design_chromophore("inverted", tmp_path, truth="adc2", checks=checks, **options)
    assert len(asked) == 2 and not methods.method_named("adc2").errors
    assert [each.get("checked_s1") for each in found.designs] == [2.5, 2.5, None]
    page = found.report.read_text(encoding="utf-8")
    assert (page.count("<td>-0.25</td>"), page.count("<td>not checked</td>")) == (2, 1)
    assert "checked_s1" in (tmp_path / "designs.csv").read_text(encoding="utf-8")
