"""The source of the two modules that are copied into users' projects.

`rewrite/copier.py` joins these files into one, with only the statements that are
needed. So a top-level name is unique among them, and they import nothing but each
other, the standard library and `openai`. They run on Python 3.8. A top-level import
of `openai` serves annotations alone: a copy loads where the SDK is a stub or absent.

A user's `responses_helpers.py` may already hold an earlier form of a function, which
new ones then call. The converters therefore keep their names and signatures.
"""
