import copy
import random

import pytest

from judgekit.core.errors import InputError
from judgekit.models.encoder import EncoderModel, Example, FineTuning
from judgekit.models.protocol import Failure
from judgekit.models.session import Session
from judgekit.options.calls import CallOptions
from tests import tiny_models

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
heads = pytest.importorskip("judgekit.models.encoder.heads")
training = pytest.importorskip("judgekit.models.encoder.training")

TAGS = ("O", "B-PER", "B-LOC")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny_models.encoder(tmp_path_factory.mktemp("encoder"), window=48)


def filler(rng, most=6):
    return [rng.choice(["ab", "c", "dll", "no"]) for _ in range(rng.randint(1, most))]


def review(rng):
    words, label = filler(rng), rng.choice(["good", "bad"])
    words.insert(rng.randrange(len(words)), "+" if label == "good" else "-")
    return Example(("a", " ".join(words)), label)


def sentence(rng):
    words = rng.sample([*filler(rng), "Per", "Ås"], 3) + filler(rng)
    return Example(tuple(words), [{"Per": "B-PER", "Ås": "B-LOC"}.get(w, "O") for w in words])


def question(rng):
    before = " ".join(filler(rng, 16)) + " "
    return Example(("?", f"{before}X1Y {' '.join(filler(rng))}"), ("X1Y", len(before)))


KINDS = {"sequence": (review, ("bad", "good")), "token": (sentence, TAGS), "span": (question, ())}


def make_job(head, **settings):
    make, labels = KINDS[head]
    rng = random.Random(0)
    splits = ([make(rng) for _ in range(size)] for size in (96, 16, 30))
    return FineTuning(head, *splits, labels, **{"learning_rate": 1e-2, "max_steps": 60} | settings)


def fine_tune(folder, job, **options):
    with Session(CallOptions(**options)) as session:
        return EncoderModel(f"encoder/{folder}", session).fine_tune(job, "tuning"), session.usage()


def make_head(folder, name):
    return heads.HEADS[name](transformers.AutoTokenizer.from_pretrained(folder), 48, KINDS[name][1])


@pytest.mark.parametrize("head", KINDS)
def test_each_head_learns(folder, head):
    def right(job):
        gold = [target[0] if head == "span" else target for _, target in job.test]
        return sum(a == b for a, b in zip(fine_tune(folder, job)[0], gold, strict=True))

    assert right(make_job(head, max_steps=1)) <= 20
    assert right(make_job(head)) == 30


def test_a_fine_tuning_is_one_cache_entry_and_is_repeatable(folder):
    job = make_job("token", max_steps=2)
    first, usage = fine_tune(folder, job)
    assert (usage.requests, usage.cached) == (1, 0)
    assert fine_tune(folder, job, offline=True)[0] == first
    assert fine_tune(folder, job, cache_dir="other")[0] == first
    for change in ({"seed": 1}, {"max_steps": 3}, {"train": job.train[1:]}):
        changed = FineTuning(**vars(job) | change)
        assert isinstance(fine_tune(folder, changed, offline=True)[0], Failure)


@pytest.mark.parametrize("name", KINDS)
def test_parts_and_a_trimmed_vocabulary_give_transformers_own_gradient(folder, name):
    head = make_head(folder, name)
    batch = training.lessons(head, make_job(name).train)[:32]
    if name == "span":  # transformers counts padding among the places where an answer may be.
        batch = [lesson for lesson in batch if len(lesson.window) == 36]
    auto_class = getattr(transformers, head.auto_class)
    whole = auto_class.from_pretrained(folder, num_labels=len(head.labels) or 2).eval()
    parts = copy.deepcopy(whole)

    inputs = head.tokeniser.pad([lesson.window.inputs for lesson in batch], return_tensors="pt")
    if name == "token":
        inputs["labels"] = torch.full_like(inputs["input_ids"], -100)
        for row, lesson in zip(inputs["labels"], batch, strict=True):
            row[list(lesson.window.places)] = torch.tensor(lesson.classes)
    else:
        names = ["labels"] if name == "sequence" else ["start_positions", "end_positions"]
        inputs.update(zip(names, torch.tensor([lesson.classes for lesson in batch]).T, strict=True))
    whole(**inputs).loss.backward()

    used = sorted({0, *inputs["input_ids"].flatten().tolist()})
    training.keep_embeddings(parts, set(used))
    training.Learner(parts, head, "float32", size=3).find_gradient(batch)
    assert len(batch) > 3
    for (key, expected), found in zip(whole.named_parameters(), parts.parameters(), strict=True):
        gradient = expected.grad[used] if "word_embeddings" in key else expected.grad
        torch.testing.assert_close(found.grad, gradient, atol=1e-6, rtol=1e-4)


def test_training_stops_after_two_worse_validations_and_restores_the_best(folder):
    head, job = make_head(folder, "sequence"), make_job("sequence", max_steps=10_000)
    opposite = [Example(texts, "bad" if label == "good" else "good") for texts, label in job.train]
    network = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    learner, reports = training.Learner(network, head, "float32", 32), []
    validation = training.lessons(head, opposite[:16])
    losses = learner.learn(training.lessons(head, job.train[:16]), validation, job, reports.append)
    assert losses.index(min(losses)) == len(losses) - 3
    assert reports[-1].startswith(f"step {30 * len(losses)},")
    assert learner.loss(validation) == pytest.approx(min(losses))


def test_every_word_of_a_long_sentence_is_tagged_once_by_its_first_token(folder):
    head, words = make_head(folder, "token"), ("Per", "", "ab") * 20
    windows = head.windows(words)
    assert len(windows) == 4  # 160 tokens, 46 to a window
    assert max(map(len, windows)) == 48
    firsts = [
        (word, head.tokeniser.decode(window.inputs["input_ids"][at]).strip())
        for window in windows
        for at, word in window.places.items()
    ]
    assert firsts == [(at, word[0]) for at, word in enumerate(words) if word]


def test_windows_overlap_and_only_one_with_the_whole_answer_points_at_it(folder):
    head, context = make_head(folder, "span"), "0123456789" * 7
    windows = head.windows(("?", context))
    # 48 less a quarter is 36; the question and three markers leave 32, and 12 overlap.
    covered = [list(window.places.values()) for window in windows]
    assert [(spans[0][0], spans[-1][1]) for spans in covered] == [(0, 32), (20, 52), (40, 70)]
    assert [head.classes(window, ("0123", 30)) for window in windows] == [[0, 0], [13, 16], [0, 0]]


@pytest.mark.parametrize(
    ("starts", "ends", "answer"),
    [
        ({4: 3}, {6: 3}, "bcd"),
        ({4: 3, 0: 4}, {6: 3, 0: 4}, ""),  # "Not here" wins.
        ({4: -1}, {6: -1}, ""),  # Below 0.
        ({6: 5, 3: 1}, {4: 4}, "ab"),  # The best start is after the best end.
        ({1: 9, 5: 1}, {5: 1}, "c"),  # The best start is in the question.
    ],
)
def test_span_decoding(folder, starts, ends, answer):
    head, texts = make_head(folder, "span"), ("?", "abcdef")
    [window] = head.windows(texts)
    scores = [[given.get(at, -20.0) for at in range(len(window))] for given in (starts, ends)]
    assert head.answer(texts, [(window, torch.tensor(scores))]) == answer


@pytest.mark.parametrize(
    ("head", "example", "message"),
    [
        ("sequence", Example(("a",), "fair"), "label 'fair', which is none of bad, good"),
        ("token", Example(("a", "b"), ["O"]), "2 words and 1 tags"),
        ("span", Example(("?", "abc"), ("b", 0)), "no 'b' at offset 0"),
    ],
)
def test_a_faulty_example_is_named(head, example, message):
    with pytest.raises(InputError, match=f"Example 1 of the training set .*{message}"):
        FineTuning(head, [example], [example], [], KINDS[head][1])
