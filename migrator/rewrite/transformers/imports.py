"""The names of an import statement.

from openai import OpenAI  ->  from openai import APIError, OpenAI
"""

from typing import Any

from migrator.rewrite.transformers.editor import Editor
from migrator.rewrite.transformers.rows import edited_rows


class ImportTransformer(Editor):
    def leave_ImportFrom(self, original_node: Any, updated_node: Any) -> Any:
        is_listed = isinstance(original_node.names, list | tuple)
        return edited_rows(self, original_node, updated_node).tree() if is_listed else updated_node

    leave_Import = leave_ImportFrom
