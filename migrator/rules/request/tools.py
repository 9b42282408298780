"""Tool schemas and the choice among them.

    {"type": "function", "function": {"name": n}}
    ->  {"type": "function", "name": n, "strict": False}

https://platform.openai.com/docs/guides/function-calling
"""

from __future__ import annotations

from migrator.rewrite.edits import Flatten, Replace, Symbol, called, code, helper, wrap
from migrator.rules.request.formats import flatten_spec
from migrator.rules.shared import retyping
from migrator.rules.shared.attempt import Attempt, Draft, Part, Trait
from migrator.rules.shared.in_place import is_at_hand, require_private
from migrator.rules.shared.literal_values import is_absent, setting
from migrator.rules.shared.refusals import Refusal, untraced
from migrator.rules.shared.request import fields_of
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import STRINGS, string
from migrator.syntax.tree import Node
from migrator.trace.backward.containers import Entry
from migrator.trace.values import ELEMENT, Origin, OriginKind

_SPEC_KEYS = {"name", "description", "parameters", "strict"}


def plan_tools(draft: Draft, entry: Entry) -> None:
    lists = tuple(origin for origin in draft.tracer.origins(entry.value) if not is_absent(origin))
    if lists:
        draft.traits.add(Trait.TOOLS)

    def directly(trial: Draft) -> None:
        for tool in draft.tracer.select(lists, ELEMENT):
            _plan_tool(trial, tool)
        retyping.follow_input(trial, lists)

    # `parse` needs the classes that its tools were made from.
    can_convert = is_at_hand(draft, entry) and draft.call.method != "parse"
    converter = Attempt(edits=[wrap(entry.value, helper("to_tools"))]) if can_convert else None
    draft.settle(Part.TOOLS, draft.attempt(directly, Part.TOOLS), converter)


def _plan_tool(draft: Draft, tool: Origin) -> None:
    node = tool.node
    draft.provenance.input.append(node)
    if (
        tool.kind is OriginKind.RESULT
        and tool.name.endswith("pydantic_function_tool")
        and not tool.path
    ):
        if draft.call.method != "parse":
            _plan_generated(draft, node)
        return
    fields = fields_of(draft.tracer, tool)
    kind, nested = fields.sole("type"), fields.sole("function")
    if fields.hidden:
        draft.refuse(untraced(fields.hidden[0], "A tool", "needs-helpers"))
    elif not kind or string(kind.value) != "function" or "function" not in fields:
        draft.refuse(
            Refusal("unsupported-input", node, "Only function tools in Chat's form are rewritten.")
        )
    elif nested is None or len(fields.entries) > 2:
        draft.refuse(
            Refusal("needs-helpers", node, "The tool has keys beside `type` and `function`.")
        )
    else:
        require_private(draft, nested.value, "The tool must be flattened, but its `function`")
        flatten_spec(draft, nested, _SPEC_KEYS, "parameters")
        retyping.follow_input(draft, (tool,))


def _plan_generated(draft: Draft, tool: Node) -> None:
    """Only `parse` flattens the result of `pydantic_function_tool` by itself."""
    require_private(draft, tool, "The tool must change, but it")
    if draft.options.helpers and draft.request.keywords["tools"][0].site.parent is draft.call.node:
        draft.refuse(
            Refusal("needs-helpers", tool, "One converter reads better than a cast on each tool.")
        )
    flat = code('{"type": "function", **$tool["function"]}', tool=tool)
    kind = Symbol("openai.types.responses", "FunctionToolParam")
    draft.edits.append(Replace(tool, called(Symbol("typing", "cast"), kind, flat)))


def plan_tool_choice(draft: Draft, entry: Entry) -> None:
    def directly(trial: Draft) -> None:
        for origin in setting(draft.tracer, entry.value).others:
            if origin.node.kind not in STRINGS:
                _plan_choice(trial, origin)

    is_own = is_at_hand(draft, entry)
    converter = Attempt(edits=[wrap(entry.value, helper("to_tool_choice"))]) if is_own else None
    draft.settle(Part.TOOLS, draft.attempt(directly, Part.TOOLS), converter)


def _plan_choice(draft: Draft, choice: Origin) -> None:
    fields = fields_of(draft.tracer, choice)
    nested = fields.sole("function")
    if fields.hidden:
        draft.refuse(untraced(fields.hidden[0], "`tool_choice`", "needs-helpers"))
    elif nested is None:
        draft.refuse(
            Refusal("unsupported-input", choice.node, "Only the choice of a function is rewritten.")
        )
    elif nested.site.kind is Kind.DICT_ELEMENT and len(nested.value.all("elements")) == 1:
        require_private(draft, nested.value, "`tool_choice` must be flattened, but it")
        draft.edits.append(Flatten(nested.site, ()))
    else:
        draft.refuse(
            Refusal("needs-helpers", nested.site, "The chosen function is not written in place.")
        )
