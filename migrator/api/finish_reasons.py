"""Chat's `finish_reason`, which Responses spreads over a status, a reason and the output."""

# The reasons for a reply that was cut off, and their names in `incomplete_details`.
CUT_OFF = {"length": "max_output_tokens", "content_filter": "content_filter"}
FINISH_REASONS = ("stop", "tool_calls", *CUT_OFF)
# What Chat's `parse` raises for them, and Responses never does.
CUT_OFF_ERRORS = ("LengthFinishReasonError", "ContentFilterFinishReasonError")
