"""One file as a tree, and what its text alone shows: literals, scopes and control flow."""
