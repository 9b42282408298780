"""Moves Python code from OpenAI Chat Completions to the Responses API."""

__version__ = "0.2.0"
__all__ = ["__version__"]
