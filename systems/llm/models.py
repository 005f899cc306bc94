"""The local models that the presets use."""

PAPER_LLM = "hf:mistralai/Mistral-7B-Instruct-v0.3"
SMALL_LLM = "hf:ibm-granite/granite-3.3-2b-instruct"
DEMO_LLM = "hf:HuggingFaceTB/SmolLM2-360M-Instruct"
SMOKE_LLM = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"

TOY_LLMS = (DEMO_LLM, SMOKE_LLM)
"""Models that are quick, and too weak for any of the tasks."""
PRESET_LLMS = (PAPER_LLM, SMALL_LLM, *TOY_LLMS)
"""The presets' models. None thinks unless it is asked to, so their replies are short."""
