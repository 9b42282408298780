"""What can be called on `chat.completions`."""

REQUESTS = ("create", "parse", "stream")
STORED_METHODS = ("retrieve", "list", "update", "delete")
VIEWS = ("with_raw_response", "with_streaming_response")
INSTRUCTOR_METHODS = ("create_with_completion", "create_partial", "create_iterable")
LOOK_ALIKE_METHODS = ("acreate",)
BRIDGED_METHODS = ("create", "parse")  # the bridge leaves the others to Chat
