"""A model behind an API: any of litellm's names, or server/NAME."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

from judgekit.core.errors import InputError
from judgekit.models.endpoints import find_endpoint, public_url
from judgekit.models.entries import Json, request_key
from judgekit.models.hosted import echo, wire
from judgekit.models.hosted import prices_and_limits as facts
from judgekit.models.hosted.clients import Client, LitellmClient, OpenAIClient
from judgekit.models.hosted.dialect import Dialect, output_limit
from judgekit.models.hosted.echoed_texts import EchoedTexts
from judgekit.models.hosted.faults import CallError
from judgekit.models.hosted.replies import Replies
from judgekit.models.protocol import Failure, Generation, Prompt, Ranking, Reply
from judgekit.models.session import Backend, Session, Settle
from judgekit.models.spec import TOKEN_LIMITS, ModelSpec

if TYPE_CHECKING:
    from judgekit.models.hosted.caller import Caller

_REFUSE_LONG_PROMPTS = ("openai", "azure", "anthropic", "gemini", "vertex_ai", "bedrock")
"""These providers answer an over-long prompt with an error. Others may cut it without a word."""
_SHORTEST_CACHED_PROMPT = 1024


class HostedModel:
    """Until a reply is missing from the cache, it needs no client library and no key."""

    is_local = False

    def __init__(self, spec: ModelSpec, session: Session) -> None:
        self.name = name = spec.name
        self._spec, self._session, self._chat = spec, session, spec.chat
        self._options = options = session.options
        provider, slash, _ = name.partition("/")
        self._provider = provider if slash else self._listed.get("litellm_provider", "openai")
        self._is_server = self._provider == "server"
        self._params = spec.params
        self._given_price = facts.given_price(name, options)
        self._given_window = facts.given_window(name, options)
        self._address = find_endpoint(
            "judgekit_server" if self._is_server else self._provider, spec.api_base
        )
        self._identity = {"model": name, "endpoint": self._endpoint(), "params": self._params}
        if spec.version is not None:
            self._identity["version"] = spec.version
        if self._is_server and self._identity["endpoint"] is None:
            raise InputError(
                f"{name} needs its server's address, such as http://localhost:8000/v1. Give "
                "--api-base, or --judge-api-base for a judge."
            )
        if options.batch and self._provider not in ("openai", "anthropic"):
            raise InputError(
                f"--batch is not supported for {name}, only for openai/NAME and anthropic/NAME. "
                "Leave it out."
            )

    def _endpoint(self) -> str | None:
        """With --offline, the address can be left out if all stored replies came from one."""
        if self._address is None and self._options.offline:
            known = self._session.store.endpoints(self.name)
            if len(known) == 1:
                return next(iter(known))
        return self._address and public_url(self._address)

    @property
    def chats(self) -> bool:
        return self._listed.get("mode") != "completion" if self._chat is None else self._chat

    @cached_property
    def ranks(self) -> bool:
        if not self._is_server:
            return False
        [reply] = self._ask([echo.probe_request()], "")
        if isinstance(reply, Failure):
            self._session.note(
                f"judgekit could not find out whether {self.name} gives the likelihoods of "
                "options, so it assumes that it does not."
            )
            return False
        return echo.echoes(reply)

    def describe(self) -> dict[str, Any]:
        return self._identity | {"chat": self._chat is not False}

    def fits(self, prompt: Prompt, reserve: int) -> bool:
        window = self._given_window or self._listed.get("max_input_tokens")
        request = wire.prompt_fields(prompt, as_chat=self._as_chat(prompt))
        if window is None or facts.most_tokens(request) + reserve <= window:
            return True
        return bool(facts.count_tokens(request, self.name) + reserve <= window)

    def generate(self, requests: Sequence[Generation], label: str) -> list[Reply | Failure]:
        if any(request.num_beams > 1 for request in requests):
            raise InputError(
                f"Only a local model can search with beams. Run {self.name} with --num-beams 1."
            )
        asked = [wire.request_fields(each, as_chat=self._as_chat(each.prompt)) for each in requests]
        fitting = {
            at: fields
            for at, fields in enumerate(asked)
            if self._given_window is None or not self._is_past_window(requests[at], fields)
        }
        found = self._replies.usable(list(fitting.values()), lambda some: self._ask(some, label))
        stored = dict(zip(fitting, found, strict=True))
        too_long = Failure(
            "too_long", f"The prompt and the reply do not fit in --window {self._given_window}."
        )
        return [
            outcome
            if isinstance(outcome := stored.get(at, too_long), Failure)
            else self._replies.read(outcome, request)
            for at, request in enumerate(requests)
        ]

    def rank(self, requests: Sequence[Ranking], label: str) -> list[tuple[float, ...] | Failure]:
        if not self._is_server:
            raise InputError(
                f"{self.name} gives no option likelihoods. Let it generate its choice."
            )
        groups = [echo.echo_requests(request) for request in requests]
        replies = iter(self._ask([request for group in groups for request in group], label))
        return [echo.read_likelihoods(list(islice(replies, len(group)))) for group in groups]

    def text_scoring(self) -> dict[str, Any]:
        self._texts.check()
        return {"method": "echo", "window": self._given_window}

    def score_texts(
        self, texts: Sequence[str], label: str, *, as_lm_eval: bool = False
    ) -> list[float | Failure]:
        return self._texts.score(texts, label)

    @property
    def _texts(self) -> EchoedTexts:
        if not self._is_server:
            raise InputError(
                f"{self.name} cannot give perplexity, which needs the log-probability of each "
                "token of a text. Name a local model (hf/REPO), or server/NAME if the server "
                "returns the log-probabilities of a prompt, as vLLM does."
            )
        window, is_dry_run = self._given_window, self._options.dry_run
        return EchoedTexts(self.name, self._ask, window, is_dry_run, self._session.note)

    def check(self) -> None:
        """Raise InputError if no call can succeed. It imports the client, and makes no call."""
        _ = self._caller

    def _as_chat(self, prompt: Prompt) -> bool:
        if not self._is_server:
            return True
        return not isinstance(prompt, str) if self._chat is None else self._chat

    def _is_past_window(self, request: Generation, fields: Json) -> bool:
        """Only --window is trusted for this. A reply that is already stored is still read."""
        given = (self._params[name] for name in TOKEN_LIMITS if name in self._params)
        if self.fits(request.prompt, next(given, request.max_tokens)):
            return False
        key = request_key(self._identity, fields)
        return self._session.recall(self.name, key, (self._identity, fields)) is None

    def _ask(self, requests: Sequence[Json], label: str) -> list[Json | Failure]:
        backend = Backend(self._identity, self._fetch, self.check, self._estimate)
        return self._session.ask(backend, requests, label)

    def _fetch(self, missing: dict[str, Json], settle: Settle) -> None:
        for request in missing.values():
            self._replies.mark_new(request)
        if self._options.batch:
            from judgekit.models.hosted.batch import call_in_batches

            where = self._spec, self._provider, self._address, self._identity
            self._session.dispatcher.run(call_in_batches(self._caller, *where, missing, settle))
            self._caller.first.check_batch(len(missing))
        else:
            from judgekit.models.hosted.workers import call_all

            self._session.dispatcher.run(call_all(self._caller, missing, settle))

    def _estimate(self, request: Json) -> None:
        read = facts.count_tokens(request, self.name)
        most = output_limit(self._dialect.body(request))
        caches = self._listed.get("supports_prompt_cache_breakpoint") and "claude" not in self.name
        writes = read if caches and read >= _SHORTEST_CACHED_PROMPT else 0
        cost = self._price.cost(read, most, writes, most) if self._price else None
        self._session.ledger.accounts[self.name].charge(read, most, cost)

    @cached_property
    def _listed(self) -> Json:
        return facts.listing(self.name)

    @cached_property
    def _dialect(self) -> Dialect:
        return Dialect(self.name, self._params, self._listed, self._given_window)

    @cached_property
    def _replies(self) -> Replies:
        may_cut = not (self._provider in _REFUSE_LONG_PROMPTS and self._listed)
        return Replies(self.name, self._session, self._dialect, may_cut=may_cut)

    @cached_property
    def _price(self) -> facts.Price | None:
        # The table's price is that of the standard tier.
        listed = None if "service_tier" in self._params else facts.listed_price(self._listed)
        price = self._given_price or listed
        return price.halved() if price and self._options.batch else price

    @cached_property
    def _caller(self) -> "Caller":
        from judgekit.models.hosted.caller import Caller
        from judgekit.models.hosted.pace import Pace

        options = self._options
        if options.max_cost is not None and self._price is None:
            raise InputError(
                f"--max-cost cannot be enforced, as the price of {self.name} is unknown. Give it "
                f"in dollars per million tokens: --price {self.name}=IN,OUT."
            )
        client = self._connect()
        if missing := client.missing_keys():
            message = f"{self.name} needs a key. Set {' and '.join(missing)} in the environment."
            if not options.dry_run:
                raise InputError(message)
            self._session.note(message)
        body = wire.prompt_fields("Hello", as_chat=True) | self._params
        try:
            client.translate(body)
        except CallError as error:
            self._dialect.learn_from_error(error, body)
        self._session.dispatcher.closers.append(client.close)
        pace = Pace(options.rpm, options.tpm)
        return Caller(self.name, self._session, client, self._dialect, self._price, pace)

    def _connect(self) -> Client:
        timeout, key_variable = self._options.timeout, self._spec.api_key_env
        if self._is_server:
            return OpenAIClient(self.name, self._address, timeout, key_variable)
        # litellm cannot know what a model outside its table accepts.
        vouched = [] if self._listed or self._provider != "openai" else list(self._params)
        return LitellmClient(self.name, self._address, timeout, vouched, key_variable)
