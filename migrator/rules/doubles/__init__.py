"""Mocks and fake replies, which move with their flow or hold it."""
