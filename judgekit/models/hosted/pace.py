"""When the next call to one model may start: the stated limits, and the one that 429s reveal."""

from collections import deque
from dataclasses import dataclass
from itertools import islice

_FIRST_RATE = 200.0
"""Calls a second at the start, so that a refusal is heard before every call has gone out."""
_STREAK = 6
"""This many refusals in a row are a limit. Fewer can happen by chance."""


@dataclass(slots=True)
class Start:
    time: float
    number: int
    refused: bool = False


class Pace:
    """Until a limit shows, the rate only grows. It then drops to what the server was accepting,
    and from there probes upward and steps back, so that about one call in thirty is refused.

    It is a rate and not a count of calls in flight, as even one at a time can be too fast.
    """

    def __init__(self, rpm: float | None = None, tpm: float | None = None) -> None:
        self.rate = _FIRST_RATE
        self.next_start = 0.0
        self._rpm, self._tpm = rpm, tpm
        self._starts: deque[Start] = deque(maxlen=4096)
        self._count = 0
        self._floor: float | None = None
        """None until a limit shows."""
        self._slowed_at = 0
        self._accepted_in_a_row = 0

    def start(self, now: float, tokens: int) -> Start:
        gaps = [1 / self.rate, 60 / self._rpm if self._rpm else 0]
        gaps.append(60 * tokens / self._tpm if self._tpm else 0)
        # Timers fire a little late. Without making up for that, a high rate would drop.
        self.next_start = max(self.next_start, now - 0.002) + max(gaps)
        self._count += 1
        self._starts.append(Start(now, self._count))
        return self._starts[-1]

    def accepted(self) -> None:
        self._accepted_in_a_row += 1
        growth = 0.05 if self._floor is None else self._accepted_in_a_row / 10_000
        self.rate = min(self.rate * (1 + growth), 100_000)

    def refused(self, start: Start, now: float, retry_after: float) -> None:
        start.refused = True
        self._accepted_in_a_row = 0
        if start.number <= self._slowed_at:
            return  # It was sent before the rate was last lowered.
        recent = list(islice(reversed(self._starts), min(100, self._count - self._slowed_at)))
        pattern = "".join("x" if call.refused else "." for call in recent)
        if "x" * _STREAK in pattern:
            self._slow_down(now, max(1.0, retry_after))
            self.next_start = max(self.next_start, now + (retry_after or 1))
        elif self._floor is not None:
            self.rate = max(self._floor, self.rate * 0.95)
        elif pattern.count("x") >= 20:
            self._slow_down(now, max(1.0, now - recent[-1].time))

    def _slow_down(self, now: float, seconds: float) -> None:
        accepted = sum(not call.refused and call.time >= now - seconds for call in self._starts)
        self.rate = min(self.rate, accepted / seconds) if accepted else min(self.rate, 100) / 2
        self.rate = max(self.rate, 1 / 60)
        self._floor = self.rate / 4
        self._slowed_at = self._count
