"""Builders shared by the tests of this package."""

import json
import re
import subprocess

from migrator.source.project import Project
from migrator.source.reading import read_source
from migrator.source.requirements import Requirements


def make(root, files):
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content.encode() if isinstance(content, str) else content)


def assess(root, files, path="app.py", needed="1.66.0"):
    make(root, files)
    return Requirements(Project(root)).assess(path, needed)


def toml_lock(version, others=(("openai-agents", "0.1"),)):
    packages = [*others, ("openai", version)]
    return "\n".join(f'[[package]]\nname = "{name}"\nversion = "{at}"\n' for name, at in packages)


def git(root, *arguments):
    subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True)


def notebook(*sources, as_string=False, metadata=None, **layout):
    """A notebook in Jupyter's layout. A source that starts with `md:` is a markdown cell."""
    cells = [
        {
            "cell_type": "markdown" if source.startswith("md:") else "code",
            "metadata": {},
            "outputs": [],
            "source": source if as_string else re.findall(r".*\n|.+", source),
        }
        for source in sources
    ]
    document = {"cells": cells, "metadata": metadata or {}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(document, **{"indent": 1, "ensure_ascii": False, **layout}).encode() + b"\n"


def replaced(path, data, old, new):
    """The file with each `old` in its code spliced to `new`."""
    source = read_source(path, data)
    spans = [match.span() for match in re.finditer(re.escape(old), source.text)]
    assert spans, f"{old!r} is not in {source.text!r}"
    return source.splice([(start, end, new) for start, end in spans])


def random_replacements(rng, start, end, words):
    cuts = sorted(rng.randint(start, end) for _ in range(2 * rng.randint(1, 3)))
    return [
        (low, high, "".join(rng.choices(words, k=rng.randint(0, 3))))
        for low, high in zip(cuts[::2], cuts[1::2], strict=True)
    ]


def applied(text, replacements):
    for start, end, new in reversed(replacements):
        text = text[:start] + new + text[end:]
    return text
