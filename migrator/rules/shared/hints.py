"""What the tracer is told about the SDK and its neighbours, of which it knows nothing itself."""

from migrator.api.hosts import Serves, host_at
from migrator.api.keywords import REQUESTS
from migrator.api.models import needs_chat
from migrator.rules.shared.finder import bridged_client
from migrator.source.paths import is_test
from migrator.syntax.literals import string
from migrator.syntax.tree import Kind, Node
from migrator.trace.origins import Origin
from migrator.trace.tracer import Hints, Tracer

# Their functions send or count the messages that they are given, and add none.
_MODEL_PACKAGES = (
    "openai", "anthropic", "azure", "boto3", "cerebras", "cohere", "dashscope", "fireworks", "g4f",
    "google", "groq", "huggingface_hub", "langfuse", "langsmith", "litellm", "llama_cpp",
    "mistralai", "ollama", "replicate", "tiktoken", "together", "transformers", "vllm", "zhipuai",
    "aiohttp", "httpx", "requests", "unittest", "mock",
)  # fmt: skip
# The same, on a client that cannot be traced to its package.
_REQUEST_METHODS = (
    *REQUESTS, "acreate", "post", "chat", "chat_completion", "create_chat_completion",
    "apply_chat_template", "count_tokens", "generate_content", "converse", "invoke_model",
)  # fmt: skip
_FAKE_KEYWORDS = ("chat", "completions", "choices", "message", "delta")


def _is_spelled_out(call: Node) -> bool:
    function = call["func"]
    if function.kind is not Kind.ATTRIBUTE or function.name not in REQUESTS:
        return False
    resource = function["value"]
    is_chat = resource.name == "completions" and resource.kind is Kind.ATTRIBUTE
    return is_chat or bridged_client(resource) is not None


def _only_reads(tracer: Tracer, callee: Origin, function: Node) -> bool:
    """A request, to this provider or to any other."""
    if callee.name:
        return callee.name.partition(".")[0] in _MODEL_PACKAGES
    method = callee.path[-1].key if callee.path else function.name
    if method not in _REQUEST_METHODS:
        return False
    resource = function["value"] if function.kind is Kind.ATTRIBUTE else None
    owners = tracer.origins(resource) if resource else ()
    return all(not each.name or _only_reads(tracer, each, function) for each in owners)


def _holds_attributes(origin: Origin) -> bool:
    """The SDK's objects and the fakes of them have rules of their own."""
    is_fake = any(argument.name in _FAKE_KEYWORDS for argument in origin.node.all("args"))
    return not is_fake and not _is_from_sdk(origin) and not origin.name.endswith("Mock")


def _is_from_sdk(origin: Origin) -> bool:
    return "openai" in origin.name.split(".")[:2]


def _is_for_chat_alone(origin: Origin) -> bool:
    """A literal of production that names a host or a model without Responses."""
    text = string(origin.node) if origin.is_built and not origin.path else None
    if not text or is_test(origin.node.module.path):
        return False
    return host_at(text).serves is Serves.NEVER or needs_chat(text)


HINTS = Hints(
    is_opaque=_is_spelled_out,
    only_reads=_only_reads,
    builds_dict=lambda name: name.startswith("openai.types.") and name.endswith("Param"),
    holds_attributes=_holds_attributes,
    is_client=lambda o: o.is_result and not o.path and _is_from_sdk(o),
    is_decisive=_is_for_chat_alone,
)
