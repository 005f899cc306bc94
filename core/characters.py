"""Text that can be written to a file."""


def whole_characters(text: str) -> str:
    """JSON can hold half an emoji, which UTF-8 cannot. Two halves become one character, and a lone one U+FFFD."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
