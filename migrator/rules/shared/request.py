"""The keywords that a call may send, wherever they are written."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from migrator.api.keywords import KEYWORDS, TOKEN_CAP
from migrator.api.models import reasons
from migrator.rules.shared.finder import ChatCall
from migrator.rules.shared.literal_values import Setting, is_absent, setting
from migrator.syntax.literals import string
from migrator.syntax.scopes import frame_of
from migrator.syntax.tree import Kind, Node
from migrator.trace.backward import containers
from migrator.trace.origins import Origin, union, unknown
from migrator.trace.shared.access import access_at
from migrator.trace.steps import Entry
from migrator.trace.tracer import Tracer


@dataclass(frozen=True)
class Fields:
    """The entries of a dict or a call by key, and the sources of any that are unknown."""

    entries: dict[str, list[Entry]]
    hidden: tuple[Origin, ...] = ()

    def __contains__(self, key: str) -> bool:
        return key in self.entries

    def __getitem__(self, key: str) -> list[Entry]:
        return self.entries.get(key, [])

    def are_all_in(self, display: Node) -> bool:
        sites = (entry.site for entries in self.entries.values() for entry in entries)
        return not self.hidden and all(site.parent is display for site in sites)

    def sole(self, key: str) -> Entry | None:
        return self[key][0] if len(self[key]) == 1 else None


def _grouped(found: list[Entry | Origin]) -> Fields:
    entries = defaultdict(list)
    for entry in dict.fromkeys(found):
        if isinstance(entry, Entry):
            entries[entry.key].append(entry)
    hidden = (origin for origin in found if isinstance(origin, Origin) and not is_absent(origin))
    return Fields(dict(entries), tuple(dict.fromkeys(hidden)))


def fields_of(tracer: Tracer, mapping: Origin) -> Fields:
    return _grouped(list(containers.entries(tracer, mapping)))


def keywords_of(tracer: Tracer, args: tuple[Node, ...] | list[Node]) -> Fields:
    found: list[Entry | Origin] = []
    for argument in args:
        if argument.name:
            found.append(Entry(argument.name, argument["value"]))
        elif argument.star == "**":
            for origin in tracer.origins(argument["value"]):
                found += containers.entries(tracer, origin)
    return _grouped(found)


def written_keywords(tracer: Tracer, call: Node, args: tuple[Node, ...]) -> Fields:
    """Those in the call's own file, where the rest are too far to trace."""
    near = tracer.side_query(lambda side: keywords_of(side, args), None, only_in=call.module.path)
    named = keywords_of(tracer, [each for each in args if each.name])
    return Fields((near or named).entries, unknown(call))


class Request:
    """Each fact is traced when it is first asked for. One that is past the budget is unknown."""

    def __init__(self, tracer: Tracer, call: ChatCall) -> None:
        self._tracer, self._call = tracer, call
        traced = tracer.within_budget(lambda: keywords_of(tracer, call.args), None)
        self.is_over_budget = traced is None
        self.keywords = traced or written_keywords(tracer, call.node, call.args)

    def is_set(self, *keys: str, idle: Sequence[object] = (None, False)) -> bool:
        values = (setting(self._tracer, e.value) for key in keys for e in self.keywords[key])
        return not all(value.is_always(*idle) for value in values)

    @cached_property
    def may_stream(self) -> bool:
        may_be_hidden = bool(self.keywords.hidden) and not self.keywords.sole("stream")
        return self._call.method == "stream" or may_be_hidden or self.is_set("stream")

    @cached_property
    def may_return_whole(self) -> bool:
        stream = self.keywords.sole("stream")
        if stream is None or stream.site not in self._call.args:
            return True
        return not setting(self._tracer, stream.value).is_always(True)

    @cached_property
    def sends_usage(self) -> bool | None:
        """In a stream. None if that is decided at run time."""
        question = partial(_sends_usage, self._tracer, self._call, self.keywords)
        return self._tracer.within_budget(question, None)

    @cached_property
    def offers_tools(self) -> bool:
        return bool(self.keywords.hidden) or self.is_set("tools", "functions")

    @cached_property
    def offers_functions(self) -> bool:
        """In the deprecated form."""
        return self.is_set("functions")

    @cached_property
    def forced_choices(self) -> set[str]:
        """What `tool_choice` may be: "named" for one function, its text, or "auto" for all else."""
        origins = union(self._tracer.origins(entry.value) for entry in self.keywords["tool_choice"])
        kinds = {"named" if o.node.kind is Kind.DICT else string(o.node) or "auto" for o in origins}
        return kinds or {"auto"}

    @property
    def caps(self) -> list[Entry]:
        return [
            e for k, row in KEYWORDS.items() if row.becomes == TOKEN_CAP for e in self.keywords[k]
        ]

    @cached_property
    def has_cap(self) -> bool:
        return self.is_set(*(entry.key for entry in self.caps))

    @cached_property
    def models(self) -> list[tuple[str, Node]]:
        found = (setting(self._tracer, entry.value) for entry in self.keywords["model"])
        return [name for model in found for name in (*model.texts, *model.fragments)]

    @property
    def reasons(self) -> bool:
        """Whether some possible model is known to produce reasoning items."""
        return any(reasons(name) for name, _ in self.models)


def _sends_usage(tracer: Tracer, call: ChatCall, keywords: Fields) -> bool | None:
    given = keywords["stream_options"]
    answers: set[bool | None] = set()
    for origin in (origin for entry in given for origin in tracer.origins(entry.value)):
        is_alternative = origin.node.is_in(Kind.IF_EXP, "orelse")
        if is_absent(origin) and is_alternative and _tests_streaming(origin.node.parent):
            continue
        options = fields_of(tracer, origin)
        asked = sum((setting(tracer, e.value) for e in options["include_usage"]), Setting())
        answers |= {bool(value) for value, _ in asked.values} or {False}
        if options.hidden or asked.others:
            answers.add(None)
    if keywords.hidden and not any(entry.site in call.args for entry in given):
        answers.add(None)
    for stream in keywords["stream"]:
        is_covered = any(e.site in call.args or _goes_with(e.site, stream.site) for e in given)
        if not is_covered and not setting(tracer, stream.value).is_always(None, False):
            answers.add(False)
    return None if len(answers) > 1 else next(iter(answers), False)


def _goes_with(option: Node, stream: Node) -> bool:
    """Whether this keyword is set whenever that one turns streaming on."""
    frame = frame_of(option)
    if option.parent is stream.parent and option.field == stream.field:
        return True
    if frame is not frame_of(stream) or option.kind is stream.kind is Kind.ARG:
        return False
    branches = (n for n in option.ancestors() if n.kind in (Kind.IF, Kind.IF_EXP))
    return all(
        _side(branch, option) == ("body" if _tests_streaming(branch) else _side(branch, stream))
        for branch in filter(frame.contains, branches)
    )


def _side(branch: Node, node: Node) -> str:
    return next((kid.field for kid in branch.kids if kid.contains(node)), "")


def _tests_streaming(branch: Node) -> bool:
    test = branch["test"]
    name = found.name if (found := access_at(test)) else test.name
    return name.lower().rpartition("_")[2] in ("stream", "streaming")
