"""Sending many requests at once, and storing each reply as it arrives."""

import asyncio
from collections.abc import Iterator

from judgekit.models.entries import Json
from judgekit.models.hosted.caller import Caller
from judgekit.models.hosted.dispatch import StoppedError
from judgekit.models.session import Settle


async def call_all(caller: Caller, missing: dict[str, Json], settle: Settle) -> None:
    queue = iter(missing.items())
    count = min(caller.session.options.concurrency, len(missing))
    workers = [_work(caller, queue, settle) for _ in range(count)]
    for outcome in await asyncio.gather(*workers, return_exceptions=True):
        if isinstance(outcome, BaseException) and not isinstance(outcome, StoppedError):
            raise outcome


async def _work(caller: Caller, queue: Iterator[tuple[str, Json]], settle: Settle) -> None:
    try:
        for key, request in queue:
            # Another process that shares the cache may have paid for it by now.
            stored = caller.session.recall(caller.name, key)
            settle(key, stored or await caller.call(request))
    except Exception as error:
        # The other workers store what is in flight, and start nothing new.
        caller.session.dispatcher.stop(str(error))
        raise
