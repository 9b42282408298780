"""Every finding code, by family. The codes are public.

A family's module gives each code's status and next step, and its TOML file the explanation.
"""

from migrator.findings import client, doubles, flow, request, result, sdk
from migrator.findings.code import Code, Status

__all__ = ["CODES", "Code", "Status"]

CODES = client.CODES | sdk.CODES | request.CODES | result.CODES | doubles.CODES | flow.CODES
