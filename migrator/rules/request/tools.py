"""Tools, the choice among them, and the deprecated `functions` where no result is sent back.

    {"type": "function", "function": {"name": n}}
    ->  {"type": "function", "name": n, "strict": False}

https://platform.openai.com/docs/guides/function-calling

functions=[{"name": n, "parameters": p}]
->  tools=[{"type": "function", "name": n, "parameters": p, "strict": False}],
    parallel_tool_calls=False
"""

from migrator.rewrite import builders, edits
from migrator.rewrite.edits import Append, Edit, Flatten, Insert, Item, Replace, Symbol
from migrator.rules.request.formats import flatten_spec
from migrator.rules.shared import retyping
from migrator.rules.shared.attempt import Attempt, Draft, Part, Refusal, Trait, untraced
from migrator.rules.shared.in_place import conversion, require_private
from migrator.rules.shared.literal_values import is_absent
from migrator.syntax.literals import STRINGS, string
from migrator.syntax.tree import Kind, Node
from migrator.trace.origins import Origin
from migrator.trace.steps import ELEMENT, Entry
from migrator.trace.uses import UseKind

_SPEC_KEYS = {"name", "description", "parameters", "strict"}

_NEWER_KEYWORDS = ("tools", "tool_choice", "parallel_tool_calls")


def plan_tools(draft: Draft, entry: Entry) -> None:
    lists = tuple(origin for origin in draft.origins(entry.value) if not is_absent(origin))
    if lists:
        draft.traits.add(Trait.TOOLS)

    def directly(trial: Draft) -> None:
        for tool in draft.tracer.select(lists, ELEMENT):
            _plan_tool(trial, tool)
        retyping.follow_input(trial, lists)

    # `parse` needs the classes that its tools were made from.
    is_parse = draft.call.method == "parse"
    converter = None if is_parse else conversion(draft, entry, entry.value, "to_tools")
    draft.settle(Part.TOOLS, draft.attempt(directly, Part.TOOLS), converter)


def _plan_tool(draft: Draft, tool: Origin) -> None:
    node = tool.node
    draft.seen_inputs.append(node)
    if tool.is_result and tool.name.endswith("pydantic_function_tool") and not tool.path:
        if draft.call.method != "parse":
            _plan_generated(draft, node)
        return
    fields = draft.fields(tool)
    kind, nested = fields.sole("type"), fields.sole("function")
    if fields.hidden:
        draft.hold(untraced(fields.hidden[0], "A tool", "needs-helpers"))
    elif not kind or string(kind.value) != "function" or "function" not in fields:
        draft.refuse("unsupported-input", node, "Only function tools in Chat's form are rewritten.")
    elif nested is None or len(fields.entries) > 2:
        draft.cannot_edit(node, "The tool has keys beside `type` and `function`.")
    else:
        require_private(draft, nested.value, "The tool must be flattened, but its `function`")
        flatten_spec(draft, nested, _SPEC_KEYS, "parameters")
        retyping.follow_input(draft, (tool,))


def _plan_generated(draft: Draft, tool: Node) -> None:
    """Only `parse` flattens the result of `pydantic_function_tool` by itself."""
    require_private(draft, tool, "The tool must change, but it")
    if draft.options.helpers and draft.keywords["tools"][0].site.parent is draft.call.node:
        draft.cannot_edit(tool, "One converter reads better than a cast on each tool.")
    flat = edits.code('{"type": "function", **$tool["function"]}', tool=tool)
    kind = Symbol("openai.types.responses", "FunctionToolParam")
    draft.edits.append(Replace(tool, edits.called(Symbol("typing", "cast"), kind, flat)))


def plan_tool_choice(draft: Draft, entry: Entry) -> None:
    def directly(trial: Draft) -> None:
        for origin in draft.setting(entry.value).others:
            if origin.node.kind not in STRINGS:
                _plan_choice(trial, origin)

    converter = conversion(draft, entry, entry.value, "to_tool_choice")
    draft.settle(Part.TOOLS, draft.attempt(directly, Part.TOOLS), converter)


def _plan_choice(draft: Draft, choice: Origin) -> None:
    fields = draft.fields(choice)
    nested = fields.sole("function")
    if fields.hidden:
        draft.hold(untraced(fields.hidden[0], "`tool_choice`", "needs-helpers"))
    elif nested is None:
        message = "Only the choice of a function is rewritten."
        draft.refuse("unsupported-input", choice.node, message)
    elif nested.site.kind is Kind.DICT_ELEMENT and len(nested.value.all("elements")) == 1:
        require_private(draft, nested.value, "`tool_choice` must be flattened, but it")
        draft.edits.append(Flatten(nested.site, ()))
    else:
        draft.cannot_edit(nested.site, "The chosen function is not written in place.")


def plan_functions(draft: Draft, entry: Entry) -> None:
    """For `functions` or `function_call`."""
    draft.traits.add(Trait.TOOLS)
    rule = _plan_specs if entry.key == "functions" else _plan_function_call
    trial = draft.attempt(lambda trial: rule(trial, entry)) if _is_plain_call(draft) else None
    if trial and not trial.refusals:
        draft.adopt(trial)
    else:
        draft.hold(_refusal(entry))


def check_functions(draft: Draft, rewrite: Attempt) -> None:
    """No converter, history, test double or other kind of call knows the old form's calls."""
    codes = {refusal.code for refusal in rewrite.refusals}
    if not draft.request.offers_functions or "legacy-functions" in codes:
        return
    others = (draft.analysis.request(tie.other) for tie in rewrite.ties)
    is_plain = _is_plain_call(draft) and all(request.offers_functions for request in others)
    is_used = rewrite.converted or rewrite.replays or "untraced-messages" in codes
    if is_used or not is_plain or draft.analysis.doubles.may_fake(draft.call):
        draft.hold(_refusal(draft.keywords["functions"][0]))


def _refusal(entry: Entry) -> Refusal:
    message = f"`{entry.key}` is the deprecated form of tools."
    return Refusal("legacy-functions", entry.site, message)


def _is_plain_call(draft: Draft) -> bool:
    request, keywords = draft.request, draft.keywords
    sites = [entry.site for key in ("functions", "function_call") for entry in keywords[key]]
    is_whole = draft.call.method == "create" and not request.may_stream
    is_alone = not keywords.hidden and not any(key in keywords for key in _NEWER_KEYWORDS)
    is_here = all(site.parent is draft.call.node for site in sites)
    return request.offers_functions and is_whole and is_alone and is_here


def _plan_specs(draft: Draft, entry: Entry) -> None:
    lists = draft.origins(entry.value)
    specs = draft.tracer.select(lists, ELEMENT)
    if not specs or not all(each.node.kind is Kind.LIST and each.node.kids for each in lists):
        raise _refusal(entry)
    for spec in specs:
        fields, uses = draft.fields(spec), draft.uses(spec.node, copies=True)
        keys = fields.entries.keys()
        is_display = spec.node.kind is Kind.DICT and fields.are_all_in(spec.node)
        is_typed = any(use.how is UseKind.ANNOTATED for use in uses)  # perhaps as the old form
        if not is_display or is_typed or not {"name"} <= keys <= _SPEC_KEYS - {"strict"}:
            raise _refusal(entry)
        require_private(draft, spec.node, "The function must become a tool, but it")
        defaults = [Item("parameters", "None")] * ("parameters" not in keys)
        lax = Append(spec.node, (*defaults, Item("strict", "False")))
        draft.edits += [_with_type(spec.node), lax]
    draft.edits.append(builders.rename_key(entry, "tools"))
    draft.edits.append(Insert(entry.site, Item("parallel_tool_calls", "False")))


def _plan_function_call(draft: Draft, entry: Entry) -> None:
    choice = entry.value
    if choice.kind is Kind.DICT and [string(kid.get("key")) for kid in choice.kids] == ["name"]:
        draft.edits.append(_with_type(choice))
    elif string(choice) not in ("auto", "none"):
        raise _refusal(entry)
    draft.edits.append(builders.rename_key(entry, "tool_choice"))


def _with_type(display: Node) -> Edit:
    return Insert(display.kids[0], Item("type", '"function"'), before=True)
