"""The backward query, `Tracer.origins`: everything that a value may be."""
