"""Has an LLM judge stored responses and talks, and measures how well it agrees with people."""
