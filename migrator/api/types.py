"""The SDK's Chat types, and the Responses type that takes the place of each."""

TYPES_PACKAGE = "openai.types.responses"
CHAT_TYPE_HOMES = ("openai.types", "openai.resources.chat")  # editors offer the second too


def _each(names: str, new: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), new)


RESULT_TYPES = {
    **_each("ChatCompletion Choice ChatCompletionMessage", "Response"),
    **_each("ParsedChatCompletion ParsedChoice ParsedChatCompletionMessage", "ParsedResponse"),
    **_each(
        "ChatCompletionMessageToolCall ChatCompletionMessageFunctionToolCall Function "
        "ChatCompletionMessageToolCallUnion",
        "ResponseFunctionToolCall",
    ),
    "ChatCompletionChunk": "ResponseStreamEvent",
    "CompletionUsage": "ResponseUsage",
}
INPUT_TYPES = {
    "ChatCompletionMessageParam": "ResponseInputItemParam",
    **_each(
        "ChatCompletionUserMessageParam ChatCompletionSystemMessageParam "
        "ChatCompletionDeveloperMessageParam ChatCompletionAssistantMessageParam",
        "EasyInputMessageParam",
    ),
    "ChatCompletionToolMessageParam": "ResponseInputItemParam",
    **_each(
        "ChatCompletionToolParam ChatCompletionFunctionToolParam ChatCompletionToolUnionParam",
        "FunctionToolParam",
    ),
    "ChatCompletionContentPartParam": "ResponseInputContentParam",
    "ChatCompletionContentPartTextParam": "ResponseInputTextParam",
    "ChatCompletionContentPartImageParam": "ResponseInputImageParam",
}
