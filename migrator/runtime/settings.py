"""Settings. `migrator apply` writes them, and you may change them."""

from __future__ import annotations

# Hosts that serve Responses, beside OpenAI, xAI and Azure: "name" or "name:port".
HOSTS: list[str] = []

# Whether the host may store a response, when the call does not say.
STORE = False

# A later migrator replaces this file if its own version is higher.
VERSION = 2
