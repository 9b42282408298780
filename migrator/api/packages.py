"""Other packages: those that imitate the SDK's client, and those that wrap its methods.

The releases come from the packages' own source. One between a row's two may be of either kind.
"""

import re
import sys
from typing import NamedTuple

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

# These use a client that they are handed, or only keep it, and leave its methods as they are.
_CONSUMERS = frozenset(
    {"openai", "agents", "pydantic_ai", "semantic_kernel", "markitdown", "instructor", "outlines"}
    | {"langchain", "langchain_core", "langchain_openai", "llama_index", "ragas", "litellm"}
    | {"fastapi", "starlette", "flask", "quart", "streamlit", "gradio", "chainlit", "pydantic"}
    | {"werkzeug", "django", "attr", "attrs", "dependency_injector"}
    | {"anyio", "asgiref", "joblib", "tqdm", "pandas", "loguru", "structlog", "rich", "pytest"}
)


class Instrumentor(NamedTuple):
    distribution: str
    module: str
    switch: str  # the name that turns it on; empty if importing the module does
    chat_only: str  # a release that wraps Chat alone, as all before it do
    covering: str = ""  # a release that wraps Responses too, if there is one
    wraps_one_client: bool = False  # `switch(client)` returns it; the others patch the SDK
    starts_itself: bool = False  # a launcher turns it on, with no import in the project


INSTRUMENTORS = (
    Instrumentor("langsmith", "langsmith", "wrap_openai", "0.3.13", "0.3.19", True),
    Instrumentor("braintrust", "braintrust", "wrap_openai", "0", "0.0.189", True),
    Instrumentor("opik", "opik", "track_openai", "1.6.5", "1.7.10", True),
    Instrumentor("langfuse", "langfuse.openai", "", "2.59.7", "2.60.0"),
    Instrumentor("logfire", "logfire", "instrument_openai", "3.7.1", "3.14.0"),
    Instrumentor("weave", "weave", "init", "0.51.36", "0.51.44"),
    Instrumentor("openlit", "openlit", "init", "1.33.14", "1.33.20"),
    Instrumentor("agentops", "agentops", "init", "0.3.26", "0.4.12"),
    Instrumentor("sentry-sdk", "sentry_sdk.integrations.openai", "", "2.33.2", "2.34.0"),
    Instrumentor("traceloop-sdk", "traceloop.sdk", "init", "0.40.14", "0.42.0"),
    Instrumentor(
        "openinference-instrumentation-openai",
        "openinference.instrumentation.openai",
        "instrument",
        "0.1.22",
        "0.1.26",
        starts_itself=True,
    ),
    Instrumentor(
        "opentelemetry-instrumentation-openai",
        "opentelemetry.instrumentation.openai",
        "instrument",
        "0.40.14",
        "0.42.0",
        starts_itself=True,
    ),
    Instrumentor(
        "opentelemetry-instrumentation-openai-v2",
        "opentelemetry.instrumentation.openai_v2",
        "instrument",
        "2.4b0",
        starts_itself=True,
    ),
)


def is_harmless(package: str) -> bool:
    """Whether it is known neither to wrap a client nor to make one of its own."""
    return package in _CONSUMERS or package in sys.stdlib_module_names


def wrapper_called(name: str) -> Instrumentor | None:
    """The row of a function that returns the client which it is given."""
    package, function = name.partition(".")[0], name.rpartition(".")[2]
    rows = (row for row in INSTRUMENTORS if row.wraps_one_client)
    return next((row for row in rows if (row.module, row.switch) == (package, function)), None)
