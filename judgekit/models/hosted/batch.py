"""OpenAI's Batch API: the same requests and the same cache, at half the price."""

import json
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from judgekit.core.errors import InputError
from judgekit.core.terminal import tell
from judgekit.models.endpoints import scrub
from judgekit.models.entries import Entry, Json, request_key
from judgekit.models.hosted.caller import Caller
from judgekit.models.hosted.clients import OpenAIClient, call_errors
from judgekit.models.hosted.dispatch import StoppedError
from judgekit.models.hosted.faults import CallError
from judgekit.models.hosted.wire import read_response
from judgekit.models.protocol import Failure
from judgekit.models.session import Settle
from judgekit.models.spec import ModelSpec

MOST_REQUESTS = 50_000
MOST_BYTES = 200_000_000
LONGEST_POLL = 60.0

_ROUTE = "/v1/chat/completions"
_ENDED = ("completed", "expired", "cancelled", "failed")


def check_provider(name: str, provider: str) -> None:
    if provider != "openai":
        raise InputError(
            f"--batch is not supported for {name}, only for OpenAI's models (openai/NAME). "
            "Leave it out."
        )


async def call_in_batches(
    caller: Caller,
    spec: ModelSpec,
    provider: str,
    address: str | None,
    identity: Json,
    missing: dict[str, Json],
    settle: Settle,
) -> None:
    client = OpenAIClient(spec.name, address, caller.session.options.timeout)
    await Batches(caller, client, identity).call_all(missing, settle)


class Batches:
    """A job is one batch: its input `file`, its `id`, and each line's request and body by key.

    It is noted in the cache before the batch is created and until every result is stored, so that
    whenever the process dies, the next one collects the batch and does not buy another.
    """

    def __init__(self, caller: Caller, client: OpenAIClient, identity: Json) -> None:
        self._caller, self._client, self._identity = caller, client, identity
        self._session = caller.session
        self._dispatcher = caller.session.dispatcher
        self._cache = caller.session.store.cache
        self._index = f"batches {request_key(identity, {})}"
        self._tries: Counter[str] = Counter()
        self._queue_limit: int | None = None
        """Once the account's queue has proved too small: the requests to have in it at a time."""

    async def call_all(self, missing: dict[str, Json], settle: Settle) -> None:
        waiting = dict(missing)
        try:
            while waiting:
                jobs = [job for job in self._noted_jobs() if job["lines"].keys() & waiting.keys()]
                for job in jobs or await self._submit(waiting):
                    await self._collect(job, waiting, settle)
        except CallError as error:
            self._caller.give_up(error)
        except StoppedError:
            pass
        finally:
            await self._client.close()

    async def _submit(self, waiting: dict[str, Json]) -> list[Json]:
        """Start as many of the requests as the cap allows, in as few batches as hold them."""
        await self._dispatcher.sleep(0)
        files: list[tuple[Json, bytearray]] = []
        most = 0.0
        for key, request in list(waiting.items())[: self._queue_limit]:
            body, line = self._line(key, request)
            most += self._caller.most_cost(body)
            if not self._dispatcher.can_afford(most):
                break
            if (
                not files
                or len(files[-1][0]) == MOST_REQUESTS
                or len(files[-1][1]) + len(line) > MOST_BYTES
            ):
                files.append(({}, bytearray()))
            files[-1][0][key] = {"request": request, "body": body}
            files[-1][1].extend(line)
        if not files:
            raise self._dispatcher.stop_at_cap()
        return [await self._start(lines, bytes(content)) for lines, content in files]

    def _line(self, key: str, request: Json) -> tuple[Json, bytes]:
        """What litellm knows to be refused is left out now, not after a day's wait."""
        dialect = self._caller.dialect
        while True:
            body = dialect.body(request)
            try:
                sent = self._caller.client.translate(body)
            except CallError as error:
                dialect.learn_from_error(error, body)
                if dialect.body(request) == body:
                    raise
            else:
                line = {"custom_id": key, "method": "POST", "url": _ROUTE, "body": sent}
                return body, json.dumps(line).encode() + b"\n"

    async def _start(self, lines: Json, content: bytes) -> Json:
        files = self._client.sdk.files
        file = await self._api(
            lambda: files.create(file=("judgekit.jsonl", content), purpose="batch")
        )
        job = {"file": file.id, "id": None, "lines": lines}
        self._note(job)
        await self._create(job)
        return job

    async def _create(self, job: Json) -> None:
        batches = self._client.sdk.batches

        async def find_or_create() -> Any:
            # A kill or a lost response can leave a batch whose id never reached us.
            for batch in (await batches.list(limit=100)).data:
                if batch.input_file_id == job["file"]:
                    return batch
            return await batches.create(
                input_file_id=job["file"], endpoint=_ROUTE, completion_window="24h"
            )

        job["id"] = (await self._api(find_or_create)).id
        self._note(job)

    async def _collect(self, job: Json, waiting: dict[str, Json], settle: Settle) -> None:
        try:
            batch = await self._wait_for(job)
        except CallError as error:
            if error.status != 404:
                raise
            self._forget(job)
            self._dispatcher.stop(
                f"OpenAI does not know the batch {job['id']}. If it was made with another "
                "OPENAI_API_KEY, it is still in that account; it will not be waited for again."
            )
            return
        results = await self._results(batch)
        for key, line in job["lines"].items() if batch.status != "failed" else ():
            if key not in waiting and self._cache.get(key):
                continue  # Stored before an interruption.
            outcome = self._read(key, results.get(key, {}), **line)
            if outcome is not None and key in waiting:
                del waiting[key]
                settle(key, outcome)
            elif isinstance(outcome, dict):
                self._cache.add(Entry(self._identity, line["request"], outcome))
        self._forget(job)
        if batch.status in ("failed", "cancelled"):
            self._handle_failure(batch, len(job["lines"]))

    async def _wait_for(self, job: Json) -> Any:
        if job["id"] is None:
            await self._create(job)
        tell(
            f"Waiting for {job['id']} (requests: {len(job['lines']):,}). The batch goes on if "
            "you press Ctrl-C, and the same command collects it."
        )
        pause = 0.25
        while True:
            batch = await self._api(lambda: self._client.sdk.batches.retrieve(job["id"]))
            if batch.status in _ENDED:
                return batch
            await self._dispatcher.sleep(pause)
            pause = min(pause * 1.5, LONGEST_POLL)

    async def _results(self, batch: Any) -> dict[str, Json]:
        results: dict[str, Json] = {}
        for file in filter(None, (batch.output_file_id, batch.error_file_id)):
            try:
                download = await self._api(partial(self._client.sdk.files.content, file))
            except CallError as error:
                if error.status != 404:  # OpenAI deletes results after 30 days.
                    raise
            else:
                lines = map(json.loads, download.content.splitlines())
                results |= {line["custom_id"]: line for line in lines}
        return results

    def _read(self, key: str, result: Json, request: Json, body: Json) -> Json | Failure | None:
        """None if the request is to go into the next batch."""
        response = result.get("response") or {}
        try:
            if response.get("status_code") != 200:
                problem = response.get("body") or result.get("error") or "The batch has no result"
                raise CallError(response.get("status_code"), json.dumps(problem))
            reply = read_response(response["body"], request)
        except CallError as error:
            self._tries[key] += 1
            if error.kind == "transport" and self._tries[key] < self._session.options.attempts:
                return None
            return self._caller.read_error(error, request, body)
        self._caller.charge(reply, body)
        return self._caller.read_reply(reply, request, body)

    def _handle_failure(self, batch: Any, size: int) -> None:
        errors = batch.errors.data if batch.errors else []
        if size > 1 and any(error.code == "token_limit_exceeded" for error in errors):
            self._queue_limit = size // 2
            return
        why = scrub(" ".join(error.message or "" for error in errors[:3]))
        self._dispatcher.stop(f"Batch {batch.id} ended as {batch.status}. {why}".strip())

    async def _api(self, call: Callable[[], Awaitable[Any]]) -> Any:
        async def attempt() -> Any:
            with call_errors():
                return await call()

        return await self._dispatcher.retrying(attempt)

    def _noted_files(self) -> list[str]:
        return self._cache.read_note(self._index) or []

    def _noted_jobs(self) -> list[Json]:
        return [self._cache.read_note(f"{self._index} {file}") for file in self._noted_files()]

    def _note(self, job: Json) -> None:
        with self._cache.transaction():
            self._cache.write_note(f"{self._index} {job['file']}", job)
            self._cache.write_note(self._index, sorted({*self._noted_files(), job["file"]}))

    def _forget(self, job: Json) -> None:
        with self._cache.transaction():
            self._cache.write_note(f"{self._index} {job['file']}", None)
            self._cache.write_note(self._index, sorted({*self._noted_files()} - {job["file"]}))
