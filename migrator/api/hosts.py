"""Which hosts serve Responses."""

import re
from enum import Enum, auto
from functools import cache
from typing import NamedTuple
from urllib.parse import urlsplit


class Serves(Enum):
    FULLY = auto()  # and stores conversations, so --chain works
    PERHAPS = auto()
    NEVER = auto()


class Host(NamedTuple):
    name: str
    pattern: str
    serves: Serves
    refuses: tuple[str, ...] = ()  # Chat keywords that its Responses rejects or ignores
    needs_item_types: bool = False  # rejects a message that has a role and no `type`
    is_retired: bool = False  # its Chat endpoint is gone too


OPENAI = Host("OpenAI", r"(^|//|[.@])api\.openai\.com(/|:|$)", Serves.FULLY)
OPENAI_URL = "https://api.openai.com/v1"
XAI = Host("xAI", r"(//|[.@])api\.x\.ai(/|:|$)", Serves.FULLY, refuses=("metadata",))
AZURE = Host("Azure", r"\.(openai|services\.ai|cognitiveservices)\.azure\.com", Serves.FULLY)
UNKNOWN = Host("this host", "", Serves.PERHAPS)
# Words in the name of a file, a class or a client that say whom it is written for.
OTHER_VENDORS = re.compile(
    r"anthropic|cerebras|claude|dashscope|deep_?seek|doubao|fireworks|gemini|groq|kimi|litellm"
    r"|llama_?cpp|lm_?studio|minimax|mistral|moonshot|ollama|open_?router|perplexity|qwen"
    r"|sambanova|siliconflow|together|vllm|zhipu"
)
OUR_VENDORS = re.compile(r"open_?ai|azure|xai|grok|gpt")

_MODEL_INFERENCE = r"\.ai\.azure\.com/models|\.models\.ai\.azure\.com"
_GITHUB_MODELS = r"models\.github\.ai|models\.inference\.ai\.azure\.com"
HOSTS = (
    OPENAI,
    XAI,
    Host("A Foundry project", r"/api/projects/", Serves.FULLY, needs_item_types=True),
    Host("Azure's Model Inference API", _MODEL_INFERENCE, Serves.NEVER),
    AZURE,
    Host("Gemini", r"generativelanguage\.googleapis\.com", Serves.NEVER),
    Host("Anthropic", r"api\.anthropic\.com", Serves.NEVER),
    Host("Cerebras", r"api\.cerebras\.ai", Serves.NEVER),
    Host("GitHub Models", _GITHUB_MODELS, Serves.NEVER, is_retired=True),
    Host("Perplexity's Chat host", r"api\.perplexity\.ai/?$", Serves.NEVER, is_retired=True),
    Host("Zhipu's Chat host", r"(bigmodel\.cn|z\.ai)/api/(coding/)?paas/v4", Serves.NEVER),
    Host("Groq", r"api\.groq\.com", Serves.PERHAPS, ("safety_identifier", "prompt_cache_key")),
    Host("Ollama", r":11434", Serves.PERHAPS, refuses=("response_format", "tool_choice")),
)

FIRST_AZURE_VERSION = "2025-03-01"
# Previews aside.
AZURE_VERSIONS = ("2022-12-01", "2023-05-15", "2024-02-01", "2024-06-01", "2024-10-21")
UPGRADED_AZURE_VERSION = "2025-04-01-preview"  # the last dated one
_NAME = re.compile(r"[\w.:-]+")


@cache
def host_at(url: str) -> Host:
    return next((host for host in HOSTS if re.search(host.pattern, url)), UNKNOWN)


def name_at(url: str) -> str:
    """The host's name; empty for a placeholder, or where a part of the name varies."""
    try:
        name = urlsplit(url).hostname or ""
    except ValueError:
        return ""
    return name if _NAME.fullmatch(name) else ""


def is_too_old(azure_version: str) -> bool:
    return azure_version[:4].isdigit() and azure_version < FIRST_AZURE_VERSION


def is_own_machine(url: str) -> bool:
    """Whether the URL is a loopback address, on a port that no known server uses."""
    is_loopback = re.search(r"//(localhost|127\.0\.0\.1|0\.0\.0\.0)\b", url)
    return bool(is_loopback) and host_at(url) is UNKNOWN
