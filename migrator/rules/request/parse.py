"""`parse`, which fails in another way under Responses when a reply is cut off.

Where a handler falls back on any error, a cut-off reply must still reach it:

    reply = parse(...)  ->  reply = parse(...)
                            if reply.status == "incomplete":
                                raise OpenAIError(...)
"""

from __future__ import annotations

from migrator.api.finish_reasons import CUT_OFF_ERRORS
from migrator.rewrite.edits import Insert, Symbol, called, code, if_chain
from migrator.rules.shared.attempt import Draft, Trait
from migrator.rules.shared.handlers import ANY_ERROR, falls_back
from migrator.rules.shared.refusals import Refusal
from migrator.syntax.kinds import Kind


def check_parse(draft: Draft) -> None:
    call, analysis, index = draft.call.node, draft.analysis, draft.analysis.index
    draft.traits.add(Trait.STRUCTURED)
    for error in CUT_OFF_ERRORS:
        near = (
            p
            for p in analysis.containing(error.encode())
            if p in index.neighbours(call.module.path)
        )
        for module in filter(None, map(index.module, near)):
            spellings = (*module.named(error), *module.dotted(error))
            if uses := [
                node for node in spellings if node.kind is not Kind.IMPORT_ALIAS or node.is_renamed
            ]:
                message = f"The project relies on `{error}`, which Responses never raises."
                draft.refuse(Refusal("parse-error-caught", uses[0], message))
                return
    caught = falls_back(analysis, call)
    statement = (call.parent if call.parent.kind is Kind.AWAIT else call).parent
    names = [each for each in statement.all("targets") if each.kind is Kind.NAME]
    if ANY_ERROR in caught and names and "OpenAIError" not in caught:
        text = code('f"The reply is incomplete: {$reply.incomplete_details}"', reply=names[0])
        raising = code("raise $error", error=called(Symbol("openai", "OpenAIError"), text))
        is_cut_off = code('$reply.status == "incomplete"', reply=names[0])
        draft.edits.append(Insert(statement, if_chain((is_cut_off, raising))))
    elif caught & {ANY_ERROR, "OpenAIError"}:
        message = "A handler catches the error of a cut-off reply, which Responses never raises."
        draft.refuse(Refusal("parse-error-caught", call, message))
    elif draft.request.has_cap:
        message = "The call sets a token cap, and a cut-off `parse` fails differently."
        draft.refuse(Refusal("parse-token-cap", call, message))
    else:
        draft.note("parse-cut-off", call, "A cut-off `parse` fails differently.")
