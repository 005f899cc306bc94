"""An extractor with no LLM: it finds listed and new values in a dialogue, and classifies each mention."""
