"""Runs custom code for brine, one request at a time. internal/pybridge is the other end."""
