"""The mean length of responses, in words between white space. A mask is a word."""

import math

from ...datasets.text import spaced
from ..base import Metric
from ..cases import ResponseCase


class Length(Metric):
    task = "respond"
    name = heading = "length"
    better = None
    bounds = (0, math.inf)
    digits = 2

    def measure(self, case: ResponseCase) -> float:
        return len(spaced(case.response).split())
