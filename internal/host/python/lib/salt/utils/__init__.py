"""Helpers that custom code imports."""
