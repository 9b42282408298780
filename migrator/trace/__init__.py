"""Python and no OpenAI: where a value comes from, and where it goes."""
