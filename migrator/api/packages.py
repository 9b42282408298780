"""Packages whose clients are not the OpenAI SDK's."""

import re

# These copy the `chat.completions` interface.
LOOK_ALIKES = frozenset(
    [
        "groq",
        "together",
        "cerebras",
        "fireworks",
        "zhipuai",
        "zai",
        "aisuite",
        "huggingface_hub",
        "g4f",
        "portkey_ai",
        "perplexity",
        "ai21",
        "premai",
        "sambanova",
        "volcenginesdkarkruntime",
        "llama_api_client",
    ]
)
# Their clients have no `.chat.completions`, so a project that picks one takes another branch.
OTHER_INTERFACES = re.compile(
    r"(anthropic|boto3|cohere|google\.(genai|generativeai)|llama_cpp|mistralai|ollama|replicate"
    r"|transformers|vertexai)\b"
)
KNOWN_PACKAGES = LOOK_ALIKES | {"openai", "instructor", "litellm", "anthropic", "langfuse"}
