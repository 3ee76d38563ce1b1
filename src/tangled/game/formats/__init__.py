"""Boards and states, from the files that people bring."""
