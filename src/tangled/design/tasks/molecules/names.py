"""Names for a molecule, from the graph of the atoms that are near enough to bond."""

from collections import Counter
from contextlib import suppress

import networkx as nx
from rdkit import Chem, rdBase
from rdkit.Chem import rdDetermineBonds


def smiles_of(graph: nx.Graph, charge: int) -> str | None:
    """None where RDKit finds no bond orders that give each atom a usual valence."""
    for charged in (True, False):  # the second way makes radicals
        molecule = Chem.RWMol()
        for _, element in graph.nodes(data="element"):
            molecule.GetAtomWithIdx(molecule.AddAtom(Chem.Atom(element))).SetNoImplicit(True)
        for first, second in graph.edges:
            molecule.AddBond(first, second, Chem.BondType.SINGLE)
        with rdBase.BlockLogs(), suppress(ValueError, RuntimeError, IndexError):
            rdDetermineBonds.DetermineBondOrders(molecule, charge, charged, embedChiral=False)
            if Chem.GetFormalCharge(molecule) == charge:
                return Chem.MolToSmiles(Chem.RemoveHs(molecule))
    return None


def structure_name(graph: nx.Graph) -> str:
    """Such as `CH3-CH2-OH` or `CH2-CH2 + OH2`. Bonds have no order, and %1 marks a ring's ends."""
    elements = dict(graph.nodes(data="element"))
    hydrogens = {
        atom: next(iter(graph[atom]))
        for atom in graph
        if elements[atom] == "H" and [elements[other] != "H" for other in graph[atom]] == [True]
    }
    held, skeleton = Counter(hydrogens.values()), graph.subgraph(graph.nodes - hydrogens.keys())
    groups = {a: elements[a] + "H" * (held[a] > 0) + str(held[a]) * (held[a] > 1) for a in skeleton}
    names = []
    for atoms in nx.connected_components(skeleton):
        part = skeleton.subgraph(atoms)
        start = min(part, key=lambda atom: (part.degree[atom], groups[atom]))
        tree = nx.dfs_tree(part, start)
        rings = [bond for bond in part.edges if not tree.to_undirected().has_edge(*bond)]
        for number, bond in enumerate(rings, 1):
            groups |= {atom: f"{groups[atom]}%{number}" for atom in bond}
        names.append(_branch_name(tree, start, groups))
    return " + ".join(sorted(names, key=lambda name: (-len(name), name)))


def _branch_name(tree: nx.DiGraph, atom: int, groups: dict[int, str]) -> str:
    branches = sorted(
        (_branch_name(tree, b, groups) for b in tree[atom]), key=lambda n: (len(n), n)
    )
    sides = "".join(f"({name})" for name in branches[:-1])
    return "-".join([groups[atom] + sides, *branches[-1:]])
