"""The transformers that `apply` runs, as one LibCST codemod command."""

from __future__ import annotations

import libcst as cst
from libcst.codemod import CodemodCommand

from migrator.codemod.one_file import migrate
from migrator.report.words import printable


class ChatToResponses(CodemodCommand):
    """Rewrites the flows that need no edit in another file, and warns of the rest.

    It plans on the tree that it is given, so it can follow another transformer. The project's
    other files, and its configuration, are read from disk, once for each pass over the project.
    """

    DESCRIPTION = "Moves calls from OpenAI Chat Completions to the Responses API."

    def transform_module_impl(self, tree: cst.Module) -> cst.Module:
        return migrate(self.context.filename, tree, lambda text: self.warn(printable(text)))
