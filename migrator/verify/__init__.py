"""Runs a command on the old and the new code against a stand-in API, and compares."""
