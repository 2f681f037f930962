"""Runs custom code for brine, one request at a time. internal/host/python is the other end."""
