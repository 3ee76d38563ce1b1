"""Tangled itself: boards, rules, notation, adjudicators and tables."""
