"""Counts in words."""


def counted(number: int, thing: str) -> str:
    """`1 seed`, or `1,200 seeds`."""
    return f"1 {thing}" if number == 1 else f"{number:,} {thing}s"
