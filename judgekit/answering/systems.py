"""The systems under test, and getting their answers in this process or on a Ray cluster."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Protocol

from judgekit.answering.language_model import Decoder, Row, failed
from judgekit.answering.plan import Plan, Unit
from judgekit.core.errors import InputError
from judgekit.core.fingerprint import fingerprint
from judgekit.core.version import VERSION
from judgekit.models.protocol import Failure
from judgekit.models.session import Session
from judgekit.models.spec import ModelSpec, parse_params
from judgekit.options.score import ScoreOptions


class System(Protocol):
    """A model under test: a `Decoder` or an `Encoder`."""

    @property
    def name(self) -> str: ...

    @property
    def is_local(self) -> bool: ...

    def describe(self) -> dict[str, Any]: ...

    def signature(self, plan: Plan) -> str: ...

    def check(self, plan: Plan) -> None: ...

    def answer(self, units: Sequence[Unit], label: str) -> list[Row]: ...


def open_system(name: str, session: Session, options: ScoreOptions) -> System:
    if name.startswith("encoder/"):
        from judgekit.answering.fine_tuning import Encoder
        from judgekit.models.encoder import EncoderModel

        return Encoder(EncoderModel(name, session), options)
    model = session.open(
        ModelSpec(name, options.api_base, parse_params(options.param), options.chat)
    )
    session.check(model)
    return Decoder(model, options)


def answer_all(
    plans: Sequence[Plan], systems: Sequence[System], session: Session, options: ScoreOptions
) -> list[Row]:
    """Every system's rows for every task."""
    remote = [system for system in systems if system.is_local and options.ray]
    if options.ray and not remote:
        raise InputError("--ray spreads the work of local models, and the run has none. Remove it.")
    rows = _on_cluster(plans, remote, session, options) if remote else []
    # System by system, so that a local model's weights are loaded once.
    for system in (system for system in systems if system not in remote):
        for plan in plans:
            units = plan.units()
            # A local model shares one unit's prefix; a hosted one keeps more calls in flight.
            for group in [[unit] for unit in units] if system.is_local else [units]:
                variant = group[0].variant if len(group) == 1 else None
                parts = (system.name.rpartition("/")[2], plan.task.name, variant)
                rows += system.answer(group, " ".join(filter(None, parts)))
    order = {system.name: rank for rank, system in enumerate(systems)}
    return sorted(rows, key=lambda row: order[row["system"]])


def _on_cluster(
    plans: Sequence[Plan], systems: Sequence[System], session: Session, options: ScoreOptions
) -> list[Row]:
    """Each finished unit comes back to this process, which stores it as it would a reply."""
    from judgekit.answering.cluster import map_units

    work = [(system, unit) for system in systems for plan in plans for unit in plan.units()]
    requests = [
        {
            "model": system.describe(),
            "name": system.name,
            "task": fingerprint([unit.plan.task.model_dump(), unit.plan.splits.hashes], 16),
            "asking": [system.signature(unit.plan), options.seed, options.chat, unit.variant],
            "items": fingerprint([[item.id for item in unit.items], unit.weights], 16),
        }
        for system, unit in work
    ]

    def compute(positions: list[int]) -> Iterator[tuple[int, dict[str, Any]]]:
        units = [(work[at][0].describe(), work[at][1], options) for at in positions]
        cluster = (options.ray or "", options.ray_gpus, options.ray_workers)
        for done, rows in map_units(_answer_unit, units, *cluster):
            yield positions[done], {"rows": rows}

    identity = {"model": "ray units", "version": VERSION}
    rows: list[Row] = []
    for (system, unit), outcome in zip(
        work, session.remembered(identity, requests, compute, "units on Ray"), strict=True
    ):
        if isinstance(outcome, Failure):
            rows += [unit.row(item, system.name) | failed(outcome) for item in unit.items]
        else:
            rows += outcome["rows"]
    return rows


def _answer_unit(work: tuple[dict[str, Any], Unit, ScoreOptions]) -> list[Row]:
    """Runs on a worker, which has its machine's cache and never sees the run folder."""
    recorded, unit, options = work
    # The default precision depends on the device, and run.json states the driver's.
    with Session(replace(options, ray=None, dtype=recorded["dtype"])) as session:
        system = open_system(recorded["model"], session, options)
        if system.describe() != recorded:
            raise InputError(
                f"A Ray worker has another copy of {system.name} than this machine. Name a Hub "
                "model as REPO@COMMIT; keep a folder on a shared disk, or copy it with its times."
            )
        rows = system.answer([unit], "")
        if session.stopped:
            raise InputError(f"A worker stopped. {session.stopped}")
        return rows
