"""Execution modules that custom grains import, since Salt gives them no __salt__."""
