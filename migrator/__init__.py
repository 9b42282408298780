"""Moves Python code from OpenAI Chat Completions to the Responses API."""

__version__ = "0.1.0"
__all__ = ["__version__"]
