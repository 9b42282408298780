"""Chat's messages and their content parts.

https://platform.openai.com/docs/guides/migrate-to-responses
"""

ROLES = frozenset({"system", "developer", "user", "assistant", "tool", "function"})
MESSAGE_KEYS = frozenset({"role", "content", "tool_calls", "tool_call_id", "name"})
TOOL_TURN_KEYS = ("tool_calls", "tool_call_id")  # no input item has these

# Each part's `type`, and what it becomes.
CONTENT_PARTS = {"text": "input_text", "image_url": "input_image", "file": "input_file"}
ASSISTANT_TEXT = "output_text"
