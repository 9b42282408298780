"""The releases of the SDK that the new code needs."""

FIRST_SDK = "1.66.0"
MODULE_CLIENT_SDK = "1.66.3"  # `openai.responses`
ENCRYPTED_REASONING_SDK = "1.77.0"
RAW_PARSE_SDK = "1.85.0"  # `with_raw_response.parse`
