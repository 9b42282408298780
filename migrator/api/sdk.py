"""The releases of the SDK that the new code needs, and what those need in turn.

Each floor is the first release on which the code was seen to run. `make floors` repeats that.
"""

from typing import NamedTuple

FIRST_SDK = "1.66.0"
MODULE_CLIENT_SDK = "1.66.3"  # `openai.responses`
BRIDGE_SDK = "1.66.5"  # before it, a stream's `event.response` may be a plain dict
NESTED_OMISSION_SDK = "1.73.0"  # `{"effort": NOT_GIVEN}` was a `TypeError`
ENCRYPTED_REASONING_SDK = "1.77.0"
RAW_PARSE_SDK = "1.85.0"  # `with_raw_response.parse`
STREAM_SDK = "1.97.2"  # an `error` event came wrapped, so a loop would pass over it
PYTHON_3_14_SDK = "2.7.2"
HTTPX2_SDK = "3.0.0"  # `httpx` is no longer installed with it, nor used by it
PARSED_COMMENTARY_SDK = "3.14.1"  # `parse` took commentary for the JSON answer
PARSED_REPLAY_SDK = "3.42.0"  # items from `parse` or `stream` were sent back with their `parsed`

# A pin that has to move goes to the first release that runs every plain form, and so moves once.
SETTLED_SDK = STREAM_SDK

# These methods took a keyword later than `create` did. 1.99.0 cannot import Responses at all.
LATE_KEYWORDS = {
    "parse": {
        "service_tier": "1.93.1",
        "top_logprobs": "1.93.1",
        "safety_identifier": "1.99.1",
        "prompt_cache_key": "1.99.1",
    },
    "stream": {
        "service_tier": "1.103.0",
        "top_logprobs": "1.103.0",
        "safety_identifier": "1.103.0",
        "prompt_cache_key": "1.103.0",
    },
}

# From each release on, the oldest Python that installs it.
PYTHONS = {"0": "3.7", "1.55.3": "3.8", "2.7.2": "3.9", "2.49.0": "3.10"}

# From each release on, the oldest release of a package that it installs beside.
DEPENDENCIES = {
    FIRST_SDK: {
        "anyio": "3.5.0",
        "distro": "1.7.0",
        "httpx": "0.23.0",
        "jiter": "0.4.0",
        "pydantic": "1.9.0",
        "typing-extensions": "4.11.0",
    },
    "2.3.0": {"jiter": "0.10.0"},
    "2.37.0": {"typing-extensions": "4.14.0"},
    "3.0.0": {"anyio": "4.10.0"},
    "3.3.1": {"jiter": "0.16.0", "pydantic": "1.10.13"},
}


class Cap(NamedTuple):
    """Releases of `package`, from `first` to before `lifted`, need `capped` below `ceiling`."""

    package: str
    first: str
    lifted: str
    ceiling: str
    capped: str = "openai"


# From the metadata of the releases at the ends of each range.
CAPS = (
    Cap("aiogram", "3.0.0", "3.2.0", "4.8", "typing-extensions"),
    Cap("crewai", "0", "0.76.9", "2"),
    Cap("crewai", "0.119.0", "0.130.0", "1.76"),  # through its pin of litellm
    Cap("crewai", "1.7.0", "1.10.0", "1.84"),
    Cap("dspy", "2.6.14", "2.6.22", "1.61.1"),
    Cap("instructor", "0", "1.13.0", "2"),
    Cap("langchain-openai", "0", "0.3.34", "2"),
    Cap("litellm", "1.67.6", "1.70.4", "1.76"),
    Cap("litellm", "1.83.1", "1.84.0", "2.30.1"),
    Cap("llama-index", "0.10", "0.14.1", "2"),  # through llama-index-llms-openai
    Cap("llama-index-llms-openai", "0", "0.6.8", "2"),
    Cap("openai-agents", "0.2.0", "0.4.0", "2"),
    Cap("pandasai", "0", "3", "2"),
    Cap("pyautogen", "0.2.26", "0.2.27", "1.21"),
    Cap("semantic-kernel", "1.38", "1.40.0", "2"),
)


class Break(NamedTuple):
    """From this release of the SDK on, a package fails, until its own release that is `mended`."""

    package: str
    sdk: str
    effect: str
    mended: str = ""


BREAKS = (
    Break(
        "openai-agents",
        "1.97.1",
        "Raise openai-agents to 0.2.4 or later: older ones fail on this SDK's Chat streams.",
        "0.2.4",
    ),
    *(
        Break(name, HTTPX2_SDK, f"Replace {name}: openai 3 has no httpx, so real requests get out.")
        for name in ("respx", "pytest-httpx")
    ),
)
