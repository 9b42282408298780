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
        "llama_stack_client",
        "writerai",
        "xai_sdk",
    ]
)
# Most code imports these for something else. Their client's class has this in its name.
OTHER_USES = {"huggingface_hub": "InferenceClient"}
# Their clients have no `.chat.completions`, so a project that picks one takes another branch.
OTHER_INTERFACES = re.compile(
    r"(anthropic|boto3|cohere|google\.(genai|generativeai)|llama_cpp|mistralai|ollama|replicate"
    r"|transformers|vertexai)\b"
)
KNOWN_PACKAGES = LOOK_ALIKES | {"openai", "instructor", "litellm", "anthropic", "langfuse"}

SDK_CLASS = re.compile(
    r"(langfuse\.)?(openai\.)+(lib\.azure\.)?(Async)?(OpenAI|Client|AzureOpenAI)"
)
SDK_MODULES = ("openai", "langfuse.openai.openai", "langfuse.openai")


# Functions of Streamlit and Typer that give one of the values which they are offered.
WIDGETS = ("selectbox", "radio", "select_slider", "slider", "number_input", "text_input", "Option")
# The methods that take a stream's text in any number of pieces, and show nothing of an empty one.
TEXT_SINKS = ("stream_token", "write")
