"""From text to items: titles and ids in rankings, lists in an LLM's reply, and mentions in responses."""
