"""Strategies for Chat requests that Responses can serve."""

import openai
from hypothesis import settings
from hypothesis import strategies as st
from openai.types.chat import ChatCompletionMessage

quick = settings(derandomize=True, database=None, deadline=None, max_examples=60)

SCHEMA = {"type": "object", "properties": {"sku": {"type": "string"}}}
STRICT = {**SCHEMA, "required": ["sku"], "additionalProperties": False}


def user(content):
    return {"role": "user", "content": content}


def shaped(required, **optional):
    """Dicts with these keys. A value that is not a strategy is a constant."""

    def strategies(fields):
        return {k: v if isinstance(v, st.SearchStrategy) else st.just(v) for k, v in fields.items()}

    return st.fixed_dictionaries(strategies(required), optional=strategies(optional))


texts = st.text("ab é\n{", max_size=5)
text_parts = st.lists(shaped({"type": "text", "text": texts}), min_size=1, max_size=2)
images = shaped({"url": "https://example.com/a.png"}, detail=st.sampled_from(["low", "auto"]))
user_parts = st.lists(
    shaped({"type": "text", "text": texts}, prompt_cache_breakpoint={"mode": "explicit"})
    | shaped({"type": "image_url", "image_url": images})
    | shaped({"type": "file", "file": {"file_id": "file-1"}}),
    min_size=1,
    max_size=3,
)
plain_turns = st.one_of(
    shaped({"role": "user", "content": texts | user_parts}, sent_at="09:14"),
    shaped({"role": st.sampled_from(["system", "developer"]), "content": texts | text_parts}),
    shaped({"role": "assistant", "content": texts | text_parts}, tool_calls=None, refusal=None),
    texts.map(lambda text: ChatCompletionMessage(role="assistant", content=text)),
)


@st.composite
def tool_rounds(draw):
    ids = [f"call_{n}" for n in draw(st.sets(st.integers(0, 999), min_size=1, max_size=2))]
    function = {"name": "stock", "arguments": '{"sku": "a"}'}
    calls = [{"id": each, "type": "function", "function": function} for each in ids]
    turn = draw(shaped({"role": "assistant", "tool_calls": calls}, content=st.none() | texts))
    results = [
        shaped({"role": "tool", "tool_call_id": each, "content": texts | text_parts}, name="stock")
        for each in ids
    ]
    as_object = draw(st.booleans())
    return [ChatCompletionMessage(**turn) if as_object else turn, *map(draw, results)]


conversations = st.lists(plain_turns.map(lambda turn: [turn]) | tool_rounds(), max_size=4).map(
    lambda rounds: [*(turn for each in rounds for turn in each), user("Answer in JSON.")]
)
functions = shaped({"name": "stock"}, description=texts, parameters=SCHEMA, strict=None) | shaped(
    {"name": "stock", "parameters": STRICT, "strict": st.booleans()}
)
schemas = shaped({"name": "row", "schema": STRICT}, strict=st.booleans(), description=texts)
offers = shaped(
    {"tools": shaped({"type": "function", "function": functions}).map(lambda tool: [tool])},
    tool_choice=st.sampled_from(
        ["auto", "none", "required", {"type": "function", "function": {"name": "stock"}}]
    ),
    parallel_tool_calls=st.booleans(),
)
options = shaped(
    {"model": "gpt-5"},
    max_completion_tokens=st.none() | st.integers(16, 99),
    reasoning_effort=st.sampled_from([None, "low", getattr(openai, "omit", openai.NOT_GIVEN)]),
    verbosity="low",
    response_format=shaped({"type": st.sampled_from(["text", "json_object"])})
    | shaped({"type": "json_schema", "json_schema": schemas}),
    store=st.sampled_from([None, False, True]),
    temperature=0,
    n=1,
    stop=st.sampled_from([None, []]),
    seed=st.sampled_from([None, openai.NOT_GIVEN]),
    presence_penalty=0.0,
    logit_bias={},
    logprobs=False,
    top_logprobs=None,
)
