"""Counting requests, tokens and dollars, model by model."""

from collections import defaultdict
from dataclasses import asdict, dataclass

from judgekit.core.records import ModelUsage, Usage


@dataclass
class Account:
    requests: int = 0
    cached: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost_usd: float | None = 0.0

    def charge(self, prompt_tokens: int, completion_tokens: int, cost: float | None) -> None:
        self.prompt_tokens += prompt_tokens
        self.completion_tokens += completion_tokens
        self.cost_usd = None if self.cost_usd is None or cost is None else self.cost_usd + cost


class Ledger:
    def __init__(self) -> None:
        self.accounts: defaultdict[str, Account] = defaultdict(Account)
        self._counted: set[str] = set()

    def count(self, model: str, key: str, *, cached: bool) -> bool:
        """Count a request once, however often the run asks it. True the first time."""
        if key in self._counted:
            return False
        self._counted.add(key)
        self.accounts[model].cached += cached
        self.accounts[model].requests += not cached
        return True

    def usage(self) -> Usage:
        models = [ModelUsage(model=name, **asdict(used)) for name, used in self.accounts.items()]
        return Usage.of(models)
