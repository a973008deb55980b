"""Writing replies: packed where the architecture allows, or else through transformers' own loop."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from transformers import GenerationConfig

from judgekit.models.local.batching import by_length, padded, pass_tokens
from judgekit.models.local.packing import Tree, can_pack, packed_attention, shared_length
from judgekit.models.local.partial_reply import Assignment, Draft, choose_all
from judgekit.models.local.prompts import Ids, PromptCoder
from judgekit.models.local.rows import Rows

Written = Iterator[tuple[int, dict[str, Any]]]

STRUCTURAL_TOKENS = (
    "bos_token_id",
    "eos_token_id",
    "decoder_start_token_id",
    "forced_bos_token_id",
)


@torch.inference_mode()  # type: ignore[untyped-decorator]
def generate(
    network: Any, coder: PromptCoder, assignments: Mapping[int, Assignment], size: int
) -> Written:
    """Yields each assignment's key with its reply as soon as that has ended."""
    ends = coder.ends(network.generation_config.eos_token_id)
    packable: dict[int, Draft] = {}
    by_settings: dict[tuple[int, int], dict[int, Draft]] = defaultdict(dict)
    for key, assignment in assignments.items():
        draft, request = Draft(assignment, coder, ends), assignment.request
        longest = len(assignment.prompt) + assignment.limit
        if request.num_beams == 1 and can_pack(network.config, longest):
            packable[key] = draft
        else:
            by_settings[request.num_beams, request.max_tokens][key] = draft
    if packable:
        with packed_attention(network):
            yield from _generate_packed(network, packable, size)
    for drafts in by_settings.values():
        lengths = {key: len(draft.assignment.prompt) for key, draft in drafts.items()}
        for keys in by_length(lengths, size, 16 * pass_tokens(network.device)):
            _generate_padded(network, [drafts[key] for key in keys], ends)
            yield from ((key, drafts[key].stored()) for key in keys)


def _generate_packed(network: Any, drafts: Mapping[int, Draft], size: int) -> Written:
    prompts = {key: draft.assignment.prompt for key, draft in drafts.items()}
    waiting = deque(sorted(prompts, key=prompts.__getitem__))
    trunk = _trunk([prompts[key] for key in waiting])
    tree = Tree(network)
    tree.run(tree.add(trunk, len(trunk) - 1)[-1:])
    rows = Rows(network, tree.memory, min(size, len(drafts)))
    while waiting or rows:
        # Several short prompts cost little more than one, so wait until several rows are free.
        has_room = len(rows) <= size * 3 // 4
        while has_room and waiting and len(rows) < size:
            nodes: dict[int, list[int]] = {}
            while waiting and len(rows) + len(nodes) < size and not tree.is_full:
                key = waiting.popleft()
                nodes[key] = tree.add(prompts[key], len(prompts[key]) - 1)
            choose_all([drafts[key] for key in nodes], tree.run([n[-1] for n in nodes.values()]))
            for key, path in nodes.items():
                if drafts[key].is_done:
                    yield key, drafts[key].stored()
                else:
                    shared = shared_length(trunk, prompts[key])
                    rows.join(key, drafts[key], shared, tree.memory[:, :, :, path[shared:]])
        if rows:
            yield from ((row.key, row.draft.stored()) for row in rows.step())


def _trunk(prompts: Sequence[Ids]) -> Ids:
    """The tokens that most of the prompts start with. A few may have other shots, or fewer."""
    middle = prompts[len(prompts) // 2]
    shared = sorted(shared_length(middle, prompt) for prompt in prompts)
    return middle[: max(1, shared[(len(shared) - 1) // 2])]


def _generate_padded(network: Any, drafts: Sequence[Draft], ends: Sequence[int]) -> None:
    is_seq2seq = network.config.is_encoder_decoder
    prompts = [draft.assignment.prompt for draft in drafts]
    ids, mask = padded(prompts, network.device, side="right" if is_seq2seq else "left")
    start = 1 if is_seq2seq else ids.shape[1]
    beams = drafts[0].assignment.request.num_beams

    def choose(_: Any, logits: Any) -> Any:
        """Makes transformers pick the token that each draft has chosen."""
        choose_all(drafts, logits)
        chosen = [ends[0] if draft.is_done else draft.tokens[-1] for draft in drafts]
        forced = torch.full_like(logits, -torch.inf)
        forced[range(len(drafts)), chosen] = 0
        return forced

    def beams_stop(sequences: Any, *_: Any, **__: Any) -> Any:
        each = len(sequences) // len(drafts)
        written = sequences[:, start:].tolist()
        stops = [drafts[at // each].would_stop(tokens) for at, tokens in enumerate(written)]
        return torch.tensor(stops, device=sequences.device)

    # A checkpoint's own settings may turn on sampling or penalties, and fill any left unset.
    saved = network.generation_config
    network.generation_config = GenerationConfig(
        **{name: getattr(saved, name) for name in STRUCTURAL_TOKENS}
    )
    sequences = network.generate(
        input_ids=ids,
        attention_mask=mask,
        do_sample=False,
        num_beams=beams,
        max_new_tokens=max(draft.assignment.limit for draft in drafts),
        eos_token_id=list(ends),
        pad_token_id=ends[0],
        **{"logits_processor": [choose]} if beams == 1 else {"stopping_criteria": [beams_stop]},
    )
    for draft, tokens in zip(drafts, sequences[:, start:].tolist(), strict=True):
        for token in tokens:
            if not draft.is_done:
                draft.add(token)
