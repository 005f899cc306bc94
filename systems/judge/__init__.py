"""An LLM as a judge of responses and talks."""
