"""Asks a host whether it serves Responses. Nothing else in migrator uses the network."""
