"""Edits as values, and the text that they produce."""
