"""What a call sends: keywords, messages, tools and formats."""
