"""Turning prompts and options into token ids, and generated ids back into text."""

import re
from collections.abc import Sequence
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

from judgekit.core.errors import InputError
from judgekit.models.protocol import Message, Prompt, Ranking

Ids = tuple[int, ...]

THINK, END_THINK = "<think>", "</think>"
TEMPLATE_DATE = date(2025, 1, 1)
"""What a template that prints today's date is told, so that prompts do not change overnight."""
BOUNDARY_CHARACTERS = 200
"""How much of a prompt's end is encoded again with each option. No token reaches further."""


class Choice(NamedTuple):
    prompt: Ids
    options: tuple[Ids, ...]


class PromptCoder:
    def __init__(self, tokeniser: Any, template: str | None, is_seq2seq: bool) -> None:
        self._tokeniser = tokeniser
        self._template = template and _fix_date(template)
        self._is_seq2seq = is_seq2seq

    @cached_property
    def reasons(self) -> bool:
        """Whether the model was trained to write its reasoning before it answers."""
        added = self._tokeniser.get_added_vocab()
        return END_THINK in added or END_THINK in (self._template or "")

    def render(self, prompt: Prompt, **variables: Any) -> str:
        """The text that the model continues."""
        if isinstance(prompt, str):
            return prompt
        messages = [Message(role, self._as_text(content)) for role, content in prompt]
        if self._template is None:
            return "\n\n".join(message.content for message in messages)
        return self._apply_template(messages, variables)

    def encode(self, text: str) -> Ids:
        """With the tokeniser's opening tokens (BOS) exactly once, even if the text has them."""
        if self._is_seq2seq:
            return tuple(self._tokeniser.encode(text, verbose=False))
        ids = self._bare(text)
        if ids[: len(self._opening)] != self._opening:
            ids = self._opening + ids
        return ids or (self._tokeniser.eos_token_id,)

    def encode_choice(self, request: Ranking) -> Choice:
        """Each option as the tokens that it has when it follows the prompt."""
        text = self.render(request.prompt, enable_thinking=False)
        if opens_reasoning(text):
            text += f"\n{END_THINK}\n\n"
        # A space belongs to the word after it; left on the prompt, it makes every option unlikely.
        context = text.rstrip()
        options = [text[len(context) :] + option for option in request.options]
        end = "" if self._is_seq2seq else context[-BOUNDARY_CHARACTERS:]
        before = self._bare(end)

        def continuation(option: str) -> Ids:
            joint = self._bare(end + option)
            splits_cleanly = joint[: len(before)] == before and len(joint) > len(before)
            return joint[len(before) :] if splits_cleanly else self._bare(option)

        return Choice(self.encode(context), tuple(map(continuation, options)))

    def encode_text(self, text: str, *, as_lm_eval: bool) -> Ids:
        """A start token, which is not scored, and then the tokens of a text for perplexity.

        lm-eval also lets the tokeniser add its own tokens, so it may score a second start token.
        """
        tokeniser = self._tokeniser
        known = (tokeniser.bos_token_id, tokeniser.eos_token_id)
        if (start := next((token for token in known if token is not None), None)) is None:
            raise InputError(
                "Perplexity needs a start token, and this tokeniser has no `bos_token` or "
                "`eos_token`. Set one in its tokenizer_config.json."
            )
        text = text.encode("utf-8", "replace").decode()  # A tokeniser refuses a lone surrogate.
        adds = as_lm_eval and not text.startswith(tokeniser.decode(start))
        return (start, *tokeniser.encode(text, add_special_tokens=adds, verbose=False))

    def decode(self, ids: Sequence[int]) -> str:
        return str(self._tokeniser.decode([token for token in ids if token not in self._controls]))

    def ends(self, declared: int | list[int] | None) -> list[int]:
        """The tokens that end a reply: those that the network declares, and the tokeniser's."""
        listed = declared if isinstance(declared, list) else [declared]
        return [token for token in (*listed, self._tokeniser.eos_token_id) if token is not None]

    def _bare(self, text: str) -> Ids:
        return tuple(self._tokeniser.encode(text, add_special_tokens=False, verbose=False))

    @cached_property
    def _opening(self) -> Ids:
        marked = self._tokeniser.encode("a")
        return tuple(marked[: marked.index(self._bare("a")[0])])

    @cached_property
    def _controls(self) -> dict[int, str]:
        """The special tokens, except the reasoning tags, which are needed to find the answer."""
        added = self._tokeniser.added_tokens_decoder.items()
        return {
            token_id: token.content
            for token_id, token in added
            if token.special and token.content not in (THINK, END_THINK)
        }

    def _as_text(self, content: str) -> str:
        """A zero-width space stops a quoted end-of-turn marker from really ending the turn."""
        for marker in self._controls.values():
            if marker in content:
                content = content.replace(marker, f"{marker[0]}\u200b{marker[1:]}")
        return content

    def _apply_template(self, messages: list[Message], variables: dict[str, Any]) -> str:
        from jinja2 import TemplateError

        try:
            return str(
                self._tokeniser.apply_chat_template(
                    [message._asdict() for message in messages],
                    chat_template=self._template,
                    tokenize=False,
                    add_generation_prompt=True,
                    **variables,
                )
            )
        except TemplateError as error:
            if [message.role for message in messages[:2]] != ["system", "user"]:
                raise InputError(f"The model's chat template refuses a prompt: {error}") from error
        # Some templates have no system role.
        system, user, *rest = messages
        opening = Message("user", f"{system.content}\n\n{user.content}")
        return self._apply_template([opening, *rest], variables)


def _fix_date(template: str) -> str:
    today = r"""strftime_now\(\s*(["'])(.*?)\1\s*\)"""
    return re.sub(today, lambda call: repr(TEMPLATE_DATE.strftime(call[2])), template)


def opens_reasoning(text: str) -> bool:
    """Whether a template has opened the reasoning tag on the model's behalf."""
    return text.rstrip().endswith(THINK)
