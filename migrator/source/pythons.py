"""Which versions of Python a project says that it runs on."""

from __future__ import annotations

import re

from migrator.source.declarations import Span, is_dockerfile

_RANGE = r"""["']?[ \t]*=[ \t]*["']?(?P<spec>[\d.*<>=!~^,| ]*[\d*])"""
_REQUIRES = re.compile(rf"(?:requires-python|python_requires){_RANGE}")
_POETRY = re.compile(rf"(?:requires-python|^python){_RANGE}", re.MULTILINE)
_MINOR = r"(?P<spec>3\.\d+)"
_BY_NAME = {
    "pyproject.toml": _POETRY,
    "setup.py": _REQUIRES,
    "setup.cfg": _REQUIRES,
    "Pipfile": re.compile(rf"""python_(?:full_)?version\s*=\s*["']{_MINOR}"""),
    ".python-version": re.compile(rf"^{_MINOR}", re.MULTILINE),
    "runtime.txt": re.compile(rf"python-{_MINOR}"),
    "environment.yml": re.compile(rf"-\s*python\s*==?\s*{_MINOR}"),
    "environment.yaml": re.compile(rf"-\s*python\s*==?\s*{_MINOR}"),
}
_IMAGE = re.compile(rf"^FROM\s.*\bpython:{_MINOR}", re.MULTILINE | re.IGNORECASE)
_SCRIPT = re.compile(rf"^# requires-python{_RANGE}", re.MULTILINE)


def may_name_python(name: str) -> bool:
    return name in _BY_NAME or is_dockerfile(name)


def in_file(name: str, text: str) -> list[Span]:
    pattern = _IMAGE if is_dockerfile(name) else _BY_NAME.get(name, _SCRIPT)
    return [match.span("spec") for match in pattern.finditer(text)]
