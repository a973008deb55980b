"""Making one call to a hosted model: paced, retried, and within the cost limit."""

import asyncio
import time
from dataclasses import dataclass, field

from judgekit.models.entries import Json
from judgekit.models.hosted.clients import Client
from judgekit.models.hosted.dialect import Dialect, output_limit
from judgekit.models.hosted.echo import is_no_echo
from judgekit.models.hosted.faults import CallError
from judgekit.models.hosted.pace import Pace, Start
from judgekit.models.hosted.prices_and_limits import Price, count_tokens, most_tokens
from judgekit.models.hosted.wire import read_response
from judgekit.models.protocol import Failure
from judgekit.models.session import Session

_DEAD_AFTER = 10
"""Requests in a row that used all their attempts. Fewer may be the fault of the items."""


@dataclass
class Caller:
    name: str
    session: Session
    client: Client
    dialect: Dialect
    price: Price | None
    pace: Pace
    _turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    _given_up_in_a_row: int = 0

    async def call(self, request: Json) -> Json | Failure:
        outcome: Json | Failure | None = None
        while outcome is None:
            body = self.dialect.body(request)
            try:
                reply = await self._send(body, request)
            except CallError as error:
                if "probe" in request and is_no_echo(error):
                    return {"echoed": []}
                outcome = self.read_error(error, request, body)
            else:
                outcome = self.read_reply(reply, request, body)
        return outcome

    def read_reply(self, reply: Json, request: Json, body: Json) -> Json | None:
        """What to store, or None if the request is worth sending again in another form."""
        self._given_up_in_a_row = 0
        needs_room = self.dialect.learn_from_reply(reply, request)
        if needs_room and self.dialect.body(request) != body:
            return None
        return reply | self.dialect.record(request, body)

    def read_error(self, error: CallError, request: Json, body: Json) -> Failure | None:
        """The failure, or None if the request is worth sending again in another form."""
        self.dialect.learn_from_error(error, body)
        if error.kind in ("refused_request", "too_long") and self.dialect.body(request) != body:
            return None
        self._given_up_in_a_row += error.kind == "transport"
        if error.kind == "fatal" or error.unreachable or self._given_up_in_a_row >= _DEAD_AFTER:
            self.give_up(error)
        return error.failure()

    def give_up(self, error: CallError) -> None:
        if error.kind == "transport":
            reason = f"{self.name} does not answer ({error}). Check the server and its API base."
        else:
            reason = f"{self.name} refused the call ({error}). {error.advice}."
        self.session.dispatcher.stop(reason)

    async def _send(self, body: Json, request: Json) -> Json:
        dispatcher = self.session.dispatcher
        most = self.most_cost(body)

        async def attempt() -> Json:
            await dispatcher.reserve(most)
            try:
                start = await self._wait_for_turn(body)
                try:
                    reply = read_response(await self._send_once(body), request)
                except CallError as error:
                    if error.status == 429:
                        self.pace.refused(start, time.monotonic(), error.retry_after)
                    elif error.status in (None, 408, 504) and not error.unreachable:
                        dispatcher.spend(most)  # It may have been answered, and billed.
                    raise
                self.pace.accepted()
                self.charge(reply, body)
                return reply
            finally:
                dispatcher.release(most)

        return await dispatcher.retrying(attempt)

    async def _send_once(self, body: Json) -> Json:
        timeout = self.session.options.timeout
        try:
            # The clients' own timeouts start again with every byte that trickles in.
            async with asyncio.timeout(timeout):
                return await self.client.send(body)
        except TimeoutError:
            raise CallError(None, f"No reply within --timeout {timeout:g}") from None

    async def _wait_for_turn(self, body: Json) -> Start:
        dispatcher = self.session.dispatcher
        counts = self.session.options.tpm is not None
        tokens = count_tokens(body, self.name) + output_limit(body) if counts else 0
        async with self._turn:
            await dispatcher.sleep(0)
            # A refusal can move the start while this call waits.
            while (delay := self.pace.next_start - time.monotonic()) > 0:
                await dispatcher.sleep(delay)
            return self.pace.start(time.monotonic(), tokens)

    def most_cost(self, body: Json) -> float:
        if self.price is None or self.session.options.max_cost is None:
            return 0.0
        schema = len(str(body.get("response_format", ""))) + len(str(body.get("tools", "")))
        return self.price.cost(most_tokens(body) + schema, output_limit(body))

    def charge(self, reply: Json, body: Json) -> None:
        """Without token counts a reply's cost is unknown, and the cap assumes the most."""
        read, written = reply.get("prompt_tokens", 0), reply.get("completion_tokens", 0)
        cost = self.price.cost(read, written) if self.price and read else None
        self.session.ledger.accounts[self.name].charge(read, written, cost)
        self.session.dispatcher.spend(self.most_cost(body) if cost is None else cost)
