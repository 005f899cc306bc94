"""The values of a `number` key: a number or an interval, as people, files and LLMs write it."""

from .grammar import parse_interval, readings
from .interval import Interval

__all__ = ["Interval", "parse_interval", "readings"]
