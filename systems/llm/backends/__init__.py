"""LLM back ends: local models, OpenAI-compatible servers and Bedrock."""
