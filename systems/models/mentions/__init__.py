"""An extractor with no LLM: it finds the filter space's values in a dialogue, and classifies each mention."""
