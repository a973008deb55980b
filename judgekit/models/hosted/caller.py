"""Making one call to a hosted model: paced, retried, and within the cost limit."""

import asyncio
import time
from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property

from judgekit.models.entries import Json, request_key
from judgekit.models.hosted import dispatch, endings, phrases
from judgekit.models.hosted.clients import Client
from judgekit.models.hosted.dialect import Dialect, output_limit
from judgekit.models.hosted.echo import is_no_echo
from judgekit.models.hosted.faults import CallError
from judgekit.models.hosted.first_request import FirstRequest
from judgekit.models.hosted.pace import Pace, Start
from judgekit.models.hosted.prices_and_limits import Price, count_tokens, most_tokens
from judgekit.models.hosted.wire import read_response
from judgekit.models.protocol import Failure
from judgekit.models.session import Session

_DEAD_AFTER = 10
"""This many failed requests in a row are the model's fault. Fewer may be that of the items."""
_DOUBTFUL_TRIES = 3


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
    _doubts: Counter[str] = field(default_factory=Counter)
    _usual_reasons: set[str | None] = field(default_factory=set)

    @cached_property
    def first(self) -> FirstRequest:
        return FirstRequest(self.name, self.session)

    async def call(self, request: Json) -> Json | Failure:
        # A server may refuse the probe and accept everything else.
        async with nullcontext() if "probe" in request else self.first.turn():
            return await self._call(request)

    async def _call(self, request: Json) -> Json | Failure:
        outcome: Json | Failure | None = None
        while outcome is None:
            body = self.dialect.body(request)
            try:
                reply = await self._send(body, request)
            except CallError as error:
                if "probe" in request and is_no_echo(error):
                    return {"echoed": []}
                outcome = self.read_error(error, request, body)
                if isinstance(outcome, Failure) and outcome.kind == "refused_request":
                    await self.first.check(body, lambda other: self._send(other, request))
            else:
                outcome = self.read_reply(reply, request, body)
                if outcome is None and self.dialect.body(request) == body:
                    await self.session.dispatcher.sleep(dispatch.FIRST_BACKOFF)
        return outcome

    def read_reply(self, reply: Json, request: Json, body: Json) -> Json | None:
        """What to store, or None if the request is worth sending again."""
        self._given_up_in_a_row = 0
        reply = reply | self.dialect.record(request, body)
        if "probe" not in request:
            self.dialect.accepted(body)
            self.first.is_working = True
        if "echo" in request:
            return reply
        ending = endings.ending(reply)
        if ending == "doubtful":
            if not self._is_confirmed(reply, request):
                return None
            reply["confirmed"] = True
        elif ending == "cut_off":
            reply["finish_reason"] = "length"
        needs_room = self.dialect.learn_from_reply(reply, request) and ending != "filtered"
        return None if needs_room and self.dialect.gives_more_room(request, body) else reply

    def _is_confirmed(self, reply: Json, request: Json) -> bool:
        """Whether a doubtful reply has come often enough to be what the model really says."""
        key, is_blank = request_key({}, request), endings.is_blank(reply)
        self._doubts[key] += 1
        if self._doubts[key] < min(_DOUBTFUL_TRIES, self.session.options.attempts):
            return not is_blank and endings.finish_reason(reply) in self._usual_reasons
        self._usual_reasons.add(endings.finish_reason(reply))
        return True

    def read_error(self, error: CallError, request: Json, body: Json) -> Json | Failure | None:
        """The outcome, or None if the request is worth sending again in another form."""
        if error.status == 400 and phrases.OUTPUT_LIMIT_MET.search(error.text):
            # No counts come with it, so they are estimated.
            used = {"prompt_tokens": count_tokens(body, self.name)}
            self.charge(used | {"completion_tokens": output_limit(body)}, body)
            return self.read_reply({"finish_reason": "length"}, request, body)
        self.dialect.learn_from_error(error, body)
        if self.dialect.body(request) == body:
            self.dialect.try_simpler(error, request, body)
        if error.status and error.kind != "filtered" and self.dialect.body(request) != body:
            return None
        if error.kind == "refused_request" and not self.first.is_working:
            self.first.refusals.append(error)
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
                    if error.kind == "transport":
                        self.first.let_others_start()  # Its retries may take long.
                    if error.reply is not None:
                        self.charge_unusable(error.reply, body)
                    elif error.is_rate_limit and error.kind == "transport":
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
        return self.price.most(most_tokens(body) + schema, output_limit(body))

    def charge_unusable(self, reply: Json, body: Json) -> None:
        """A reply that was broken off is billed for the tokens that it reports."""
        if reply.get("prompt_tokens"):
            self.charge(reply, body)
        elif not endings.is_blank(reply):
            self.session.dispatcher.spend(self.most_cost(body))

    def charge(self, reply: Json, body: Json) -> None:
        """Without token counts a reply's cost is unknown, and --max-cost assumes the most."""
        read, written = reply.get("prompt_tokens", 0), reply.get("completion_tokens", 0)
        dearer = reply.get("cache_write_tokens", 0), reply.get("reasoning_tokens", 0)
        cost = self.price.cost(read, written, *dearer) if self.price and read else None
        self.session.ledger.accounts[self.name].charge(read, written, cost)
        self.session.dispatcher.spend(self.most_cost(body) if cost is None else cost)
