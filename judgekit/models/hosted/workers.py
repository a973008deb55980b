"""Sending many requests at once, and storing each reply as it arrives."""

import asyncio
import time
from collections import deque

from judgekit.core.terminal import tell
from judgekit.models.claims import LAPSE, Claims
from judgekit.models.entries import Json
from judgekit.models.hosted.caller import Caller
from judgekit.models.hosted.dispatch import StoppedError
from judgekit.models.protocol import Failure
from judgekit.models.session import Session, Settle

POLL = 0.1
"""Seconds between looks at the work that another process has claimed."""


async def call_all(caller: Caller, missing: dict[str, Json], settle: Settle) -> None:
    session = caller.session
    count = min(session.options.concurrency, len(missing))

    async def work() -> None:
        try:
            while key := await queue.next_key():
                # Another process that shares the cache may have paid for it by now.
                outcome = session.recall(caller.name, key) or await caller.call(missing[key])
                settle(key, outcome)
                if isinstance(outcome, Failure):
                    claims.release(key)
                else:
                    claims.let_lapse(key)
        except Exception as error:
            # The other workers store what is in flight, and start nothing new.
            session.dispatcher.stop(str(error))
            raise

    with Claims(session.cache_dir) as claims:
        queue = _ClaimedQueue(deque(missing), claims, count, session)
        outcomes = await asyncio.gather(*(work() for _ in range(count)), return_exceptions=True)
    for outcome in outcomes:
        if isinstance(outcome, BaseException) and not isinstance(outcome, StoppedError):
            raise outcome


class _ClaimedQueue:
    """Gives out keys that are claimed or answered. One that another process holds goes last."""

    def __init__(self, keys: deque[str], claims: Claims, at_once: int, session: Session) -> None:
        self._unclaimed, self._claims = keys, claims
        self._at_once, self._session = at_once, session
        self._claimed: deque[str] = deque()
        self._turn = asyncio.Lock()
        self._has_told = False

    async def next_key(self) -> str | None:
        async with self._turn:
            refused, began = 0, time.monotonic()
            while self._unclaimed and not self._claimed:
                if refused >= len(self._unclaimed):
                    refused = 0
                    if time.monotonic() - began > 2 * LAPSE and not self._has_told:
                        self._has_told = True
                        tell("Waiting for replies that another process has asked for.")
                    await self._session.dispatcher.sleep(POLL)
                refused += self._claim_some()
            return self._claimed.popleft() if self._claimed else None

    def _claim_some(self) -> int:
        """Returns how many were tried."""
        keys = [self._unclaimed.popleft() for _ in range(min(self._at_once, len(self._unclaimed)))]
        taken = self._claims.take(keys)
        for key in keys:
            is_ready = key in taken or self._session.store.find(key) is not None
            (self._claimed if is_ready else self._unclaimed).append(key)
        return len(keys)
