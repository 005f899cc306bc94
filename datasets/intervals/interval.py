"""An interval of numbers, and its one normal form."""

from decimal import Decimal
from typing import NamedTuple

from ..files.fields import padded


class Interval(NamedTuple):
    """An end that is None is not bounded."""

    low: Decimal | None = None
    high: Decimal | None = None
    low_is_out: bool = False
    high_is_out: bool = False

    def __str__(self) -> str:
        """`500`, `400-600`, `<=500`, `>8` or `>400 <=600`. It reads the same under either decimal mark."""
        low, high = (None if end is None else padded(f"{end.normalize() + 0:f}") for end in (self.low, self.high))
        if low and high and not self.low_is_out and not self.high_is_out:
            return low if low == high else f"{low}{'..' if '-' in low + high else '-'}{high}"
        above = f"{'>' if self.low_is_out else '>='}{low}" if low else ""
        below = f"{'<' if self.high_is_out else '<='}{high}" if high else ""
        return f"{above} {below}".strip()

    @property
    def is_empty(self) -> bool:
        if self.low is None or self.high is None:
            return False
        return self.low > self.high or (self.low == self.high and (self.low_is_out or self.high_is_out))

    @property
    def goes_below_zero(self) -> bool:
        """Whether it names a negative number, or holds nothing else, as `<0` does."""
        return (self.low is not None and self.low < 0) or self._replace(low=Decimal(0), low_is_out=False).is_empty

    def shared_with(self, other: "Interval") -> "Interval":
        """The numbers that are in both. The result may be empty."""
        lows = [(each.low, each.low_is_out) for each in (self, other) if each.low is not None]
        highs = [(each.high, not each.high_is_out) for each in (self, other) if each.high is not None]
        low, low_is_out = max(lows, default=(None, False))
        high, high_is_in = min(highs, default=(None, True))
        return Interval(low, high, low_is_out, not high_is_in)

    def up_to(self, upper: "Interval") -> "Interval":
        """The interval from this interval's lower end to the upper end of `upper`."""
        return self._replace(high=upper.high, high_is_out=upper.high_is_out)

    def starting_at(self, minimum: float | None) -> "Interval | None":
        """The normal form for a key whose numbers start at `minimum`: with 0, `0-500` becomes `<=500`.

        It is None if no such number is in the interval. A minimum of 0 is only the default, and may not be true of the
        key, so `>=-20` is None then, and is not cut to `>=0`.
        """
        if minimum is None:
            return self
        if minimum == 0 and self.goes_below_zero:
            return None
        least = Decimal(str(minimum))
        cut = self._replace(low=least, low_is_out=False) if self.low is None or self.low < least else self
        if cut.is_empty:
            return None
        is_upper_bound = cut.low == least and not cut.low_is_out and cut.high not in (None, least)
        return cut._replace(low=None) if is_upper_bound else cut
