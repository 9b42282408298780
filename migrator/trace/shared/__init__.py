"""The model of names, objects and calls that both queries read."""
