"""The code that reads a result or a stream."""
