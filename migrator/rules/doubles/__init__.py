"""Mocks and fake replies. The common ones move with their flow, and any other holds it."""
