"""The prefilter: which files are worth parsing, judged from their bytes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from migrator import config
from migrator.config import Options
from migrator.model import Mention, Skipped, Unreadable
from migrator.rewrite.copies import is_copy
from migrator.rules import mentions
from migrator.source.limits import with_deep_stack
from migrator.source.project import NOT_PYTHON, Project
from migrator.source.reading import read_source

_CHAT = re.compile(rb"\.[\s\\]*completions\b|ChatCompletion[\s\\]*\.")
_RESPONSES = re.compile(rb"\.responses\s*\.\s*(create|parse|stream)\b")


@dataclass
class Scan:
    project: Project
    selected: set[str]
    candidates: list[str] = field(default_factory=list)
    copies: list[str] = field(default_factory=list)  # of the converters and the bridge
    mentions: list[Mention] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    unread: tuple[Skipped, ...] = ()


def may_call(code: bytes) -> bool:
    has_chat = b"via_responses" in code or (b"ompletion" in code and _CHAT.search(code))
    return bool(has_chat or (b".responses" in code and _RESPONSES.search(code)))


def scan(project: Project, paths: Sequence[Path], options: Options) -> Scan:
    selected = project.select(paths, options.exclude)
    configs = (path for path in selected if path.endswith((".py", ".ipynb", "migrator.toml")))
    if nested := config.excluded_below(project.root, Path.cwd(), configs):
        selected = project.select(paths, [*options.exclude, *nested])
    found = Scan(project, set(selected))
    for path in selected:
        try:
            if project.is_code(path):
                code = project.code_bytes(path)
                if is_copy(path, code):
                    found.copies.append(path)
                elif may_call(code):
                    found.candidates.append(path)
                elif mentions.may_mention(code):
                    source = with_deep_stack(partial(read_source, path, project.read(path)))
                    found.mentions += mentions.in_source(source)
            elif _is_script(path) and b"ompletion" in (code := project.read(path)):
                found.mentions += mentions.in_script(path, code.decode(errors="replace"))
        except Unreadable as error:
            if project.is_code(path) and _may_hide_a_call(project, path):
                found.skipped.append(Skipped(path, str(error)))
    scripts = {f for f in project.unread if f.reason == NOT_PYTHON and _is_script(f.path)}
    found.unread = tuple(file for file in project.unread if file not in scripts)
    return found


def _is_script(path: str) -> bool:
    return path.lower().endswith(mentions.SCRIPT_SUFFIXES)


def _may_hide_a_call(project: Project, path: str) -> bool:
    try:
        code = project.read(path)
    except Unreadable:
        return True
    return may_call(code.replace(b"\0", b"")) or mentions.may_mention(code)
