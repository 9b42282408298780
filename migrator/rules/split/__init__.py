"""The split: a native call where a plain test allows it, and else the old call."""
