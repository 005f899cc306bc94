"""Preference extractors that prompt an LLM: PEARL and its baselines (Malik et al. 2024)."""
