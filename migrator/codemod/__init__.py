"""The migration as a LibCST codemod command.

python -m libcst.tool codemod -x migrator.codemod.ChatToResponses --no-format src
"""

from migrator.codemod.command import ChatToResponses

__all__ = ["ChatToResponses"]
