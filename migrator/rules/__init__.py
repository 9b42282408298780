"""OpenAI and no name resolution: what each call needs, as findings and edits."""
