"""What Chat gives, and the bridge cannot make out of a Responses reply."""

UNFILLED_FIELDS = (
    *("system_fingerprint", "annotations", "obfuscation"),
    *("prompt_filter_results", "content_filter_results"),  # Azure
    *("citations", "num_sources_used"),  # xAI
    *("audio_tokens", "text_tokens", "image_tokens"),
    *("accepted_prediction_tokens", "rejected_prediction_tokens"),
    # A stream's HTTP response is the one that Responses sent.
    *("iter_lines", "iter_text", "iter_bytes", "aiter_lines", "aiter_text", "aiter_bytes"),
)
# What the bridge's objects have, beside the rows of `results`. The last are pydantic's methods.
FILLED_FIELDS = (
    "id|model|created|object|service_tier|metadata|response|logprobs|audio|role|content|refusal"
    "|tool_calls|function_call|reasoning_content|aclose|copy|get|_.*|model_.*"
)
CHAT_ONLY_KEYWORDS = ("moderation",)  # its result has no place in the bridge's reply
