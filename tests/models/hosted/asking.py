"""What the tests of hosted models share."""

from judgekit.models.protocol import Generation, Message
from judgekit.models.session import Session
from judgekit.models.spec import ModelSpec, parse_params
from judgekit.options.calls import CallOptions

SERVER, OPENAI, ANTHROPIC = "server/mine", "openai/gpt-4o-mini", "anthropic/claude-haiku-4-5"
EVERY_CLIENT = [SERVER, OPENAI, ANTHROPIC]


def question(text="Hello", **fields):
    return Generation((Message("user", text),), **fields)


def questions(count, **fields):
    return [question(f"Question {number}", **fields) for number in range(count)]


def ask(url, requests, name=SERVER, *, params=(), chat=None, journal=None, spec=None, **options):
    """One session's replies, and the session."""
    with Session(CallOptions(**options)) as session:
        if journal:
            session.keep_journal(journal)
        model = session.open(ModelSpec(name, url, parse_params(params), chat, **spec or {}))
        session.check(model)
        return model.generate(requests, ""), session


def in_turn(*outcomes):
    """A stand-in's function that gives these outcomes in order, and then repeats the last."""
    waiting = list(outcomes)
    return lambda body: waiting.pop(0) if len(waiting) > 1 else waiting[0]
