"""Counting requests, tokens and dollars, model by model."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from judgekit.core.records import ModelUsage, Spent, Usage
from judgekit.models.spending import SpendingLog


@dataclass
class Account:
    """What one model was used for in this command."""

    on_payment: Callable[[int, float | None], None]
    requests: int = 0
    cached: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost_usd: float | None = 0.0
    charges: int = 0

    @property
    def replies(self) -> int:
        """A hosted reply is charged even if it is thrown away. A local one is never charged."""
        return max(self.requests, self.charges)

    def count(self, *, cached: bool) -> None:
        before = self.replies
        self.cached += cached
        self.requests += not cached
        self.on_payment(self.replies - before, 0.0)

    def charge(self, prompt_tokens: int, completion_tokens: int, cost: float | None) -> None:
        before = self.replies
        self.charges += 1
        self.prompt_tokens += prompt_tokens
        self.completion_tokens += completion_tokens
        self.cost_usd = _plus(self.cost_usd, cost)
        self.on_payment(self.replies - before, cost)


class Ledger:
    def __init__(self) -> None:
        self.accounts: defaultdict[str, Account] = defaultdict(lambda: Account(self._log_payment))
        self._counted: set[str] = set()
        self._log: SpendingLog | None = None

    def keep_log(self, log: SpendingLog) -> None:
        """Write every payment to the log, beginning with those made so far."""
        log.begin()
        if self.accounts:
            so_far = self.spent(Spent())
            log.add(so_far.requests, so_far.cost_usd)
        self._log = log

    def count(self, model: str, key: str, *, cached: bool) -> bool:
        """Count a request once, however often the run asks it. Returns True the first time."""
        if key in self._counted:
            return False
        self._counted.add(key)
        self.accounts[model].count(cached=cached)
        return True

    def usage(self) -> Usage:
        fields = ModelUsage.model_fields.keys() - {"model"}
        return Usage.of(
            [
                ModelUsage(model=name, **{field: getattr(account, field) for field in fields})
                for name, account in self.accounts.items()
            ]
        )

    def spent(self, earlier: Spent) -> Spent:
        """What this command spent, added to what earlier ones did."""
        return Spent(
            requests=earlier.requests + sum(each.replies for each in self.accounts.values()),
            cost_usd=_plus(earlier.cost_usd, self.usage().cost_usd),
        )

    def _log_payment(self, requests: int, cost: float | None) -> None:
        if self._log:
            self._log.add(requests, cost)


def _plus(cost: float | None, other: float | None) -> float | None:
    return None if cost is None or other is None else cost + other
