"""Conjugated molecules: their lowest excited states, and the task of designing one."""
