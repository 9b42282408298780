"""Runs inside the user's interpreter, as a copy under another name.

So it keeps to Python 3.8, the standard library and relative imports.
"""
