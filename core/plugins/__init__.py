"""Finding and loading plug-ins. Systems, metrics, LLM back ends and datasets all use it."""
