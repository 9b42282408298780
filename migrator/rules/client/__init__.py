"""Whose client a call is made on, and whether its host serves Responses."""
