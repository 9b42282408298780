"""The transformers that `apply` runs, as one LibCST codemod command."""

from __future__ import annotations

import libcst as cst
from libcst.codemod import VisitorBasedCodemodCommand

from migrator.codemod.one_file import migrate
from migrator.report.view import printable


class ChatToResponses(VisitorBasedCodemodCommand):
    """Rewrites the flows that need no edit in another file, and warns of the rest.

    It plans on the tree that it is given, so it can follow another transformer. The project's
    other files, and its configuration, are read from disk, once for each pass over the project.
    """

    DESCRIPTION = "Moves calls from OpenAI Chat Completions to the Responses API."

    def visit_Module(self, node: cst.Module) -> bool:
        return False

    def leave_Module(self, original_node: cst.Module, updated_node: cst.Module) -> cst.Module:
        return migrate(
            self.context.filename, original_node, lambda text: self.warn(printable(text))
        )
