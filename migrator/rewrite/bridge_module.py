"""The user's copy of the bridge: its text, and how a later run brings it up to date."""

import ast
import hashlib
import json
import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple
from urllib.parse import urlsplit

from migrator.rewrite import copier
from migrator.source.formatting import comments_in, fingerprint
from migrator.trace.index import Index

_DOCSTRING = '''\
"""Sends Chat Completions requests to the Responses API.

`via_responses(client)` stands for `client.chat.completions`: it takes Chat's keywords
and returns Chat's objects. A request that Responses cannot serve faithfully goes to
Chat as it is, and the logger "responses_bridge" says why, at INFO.

Set USE_RESPONSES_API=0 to send every request to Chat.

migrator wrote this file, and keeps it up to date unless more than its settings change.
"""

# Generated, so the project's own style does not apply.
# ruff: noqa: PGH004
# flake8: noqa
# fmt: off
'''
_STAMP = re.compile(r"# migrator checksum: (\w+)")
_USERS_SETTINGS = ("HOSTS", "STORE")


class BridgeFile(NamedTuple):
    data: bytes  # what the file should hold; its present bytes when there is nothing to write
    hosts: tuple[str, ...]  # the settings in `data`
    store: bool
    is_edited: bool = False  # and so left alone, whatever was asked for
    is_behind: bool = False  # edited, and older than this migrator's or not set as was asked


def bridge_file(
    index: Index, path: str, hosts: Iterable[str] = (), store: bool = False
) -> BridgeFile:
    """The bridge at `path`, with these hosts added. `store` is for a new copy alone."""
    asked = {_host_name(host) for host in hosts}
    if not (index.project.root / path).exists():
        added = tuple(sorted(asked))
        return BridgeFile(bridge_text(added, store).encode(), added, store)

    data = index.project.read(path)
    try:
        text = data.decode("utf-8-sig").replace("\r\n", "\n")
        values = {name: ast.literal_eval(value) for name, value in _settings_in(text).items()}
        own, store = tuple(values["HOSTS"]), bool(values["STORE"])
        is_older = int(values["VERSION"]) < version()
    except (KeyError, SyntaxError, TypeError, ValueError):  # edited past reading its settings
        return BridgeFile(data, (), False, is_edited=True, is_behind=True)
    all_hosts = (*own, *sorted(asked.difference(own)))
    is_behind = is_older or all_hosts != own
    if _STAMP.findall(text)[:1] != [checksum(text)]:
        return BridgeFile(data, own, store, True, is_behind)
    if not is_behind:
        return BridgeFile(data, own, store)
    text = _with_settings(_template() if is_older else text, all_hosts, store)
    newline = "\r\n" if b"\r\n" in data else "\n"
    return BridgeFile(text.replace("\n", newline).encode(), all_hosts, store)


def bridge_text(hosts: Iterable[str] = (), store: bool = False) -> str:
    return _with_settings(_template(), hosts, store)


@cache
def version() -> int:
    return int(ast.literal_eval(_settings_in(_template())["VERSION"]))


@cache
def _template() -> str:
    code = copier.module_text(["via_responses", "VERSION"], with_headings=True)
    return f"{_DOCSTRING}\n# migrator checksum: {checksum(_DOCSTRING + code)}\n\n{code}"


def _host_name(host: str) -> str:
    """`name` or `name:port`, from either or from a URL."""
    return urlsplit(host if "//" in host else f"//{host}").netloc.rpartition("@")[2].lower()


def _settings(tree: ast.Module) -> dict[str, ast.expr]:
    found = {}
    for node in tree.body:
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                found[name] = value
    return {name: value for name in (*_USERS_SETTINGS, "VERSION") if (value := found.get(name))}


@cache
def _settings_in(text: str) -> dict[str, ast.expr]:
    return _settings(ast.parse(text))


def _with_settings(text: str, hosts: Iterable[str], store: bool) -> str:
    names = [json.dumps(host) for host in hosts]
    listed = f"[{', '.join(names)}]"
    if len(f"HOSTS: list[str] = {listed}") > copier.LINE_LENGTH:
        listed = "[\n" + "".join(f"    {name},\n" for name in names) + "]"
    settings, lines = _settings_in(text), text.split("\n")
    changes = [(settings["HOSTS"], listed), (settings["STORE"], str(store))]
    for old, value in sorted(changes, key=lambda change: -change[0].lineno):
        last = (old.end_lineno or old.lineno) - 1
        before, after = lines[old.lineno - 1][: old.col_offset], lines[last][old.end_col_offset :]
        lines[old.lineno - 1 : last + 1] = [before + value + after]
    return "\n".join(lines)


def checksum(text: str) -> str:
    """Of the code and the comments. Settings, layout and the order of imports do not count."""
    tree = ast.parse(text)
    settings = _settings(tree)
    unread = [settings[name] for name in _USERS_SETTINGS if name in settings]
    words = fingerprint(tree, unread)
    words += (comment for comment in comments_in(text) if not _STAMP.match(comment))
    return hashlib.sha256("\n".join(words).encode()).hexdigest()[:16]
