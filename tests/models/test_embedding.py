import pytest

from judgekit.core.errors import InputError
from judgekit.models.embedding import bertscore, bertscore_signature
from judgekit.models.session import Session
from judgekit.options.calls import CallOptions
from judgekit.options.score import ScoreOptions
from tests import tiny_models

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return str(tiny_models.encoder(tmp_path_factory.mktemp("encoder"), window=64))


def score(folder, predictions, references, layer=None, **options):
    with Session(CallOptions(**options)) as session:
        return bertscore(session, folder, predictions, references, layer)


def by_the_definition(folder, prediction, reference, layer):
    """A text at a time and a pair of tokens at a time, through a network cut at the layer."""
    network = transformers.AutoModel.from_pretrained(folder, num_hidden_layers=layer)
    words = transformers.AutoTokenizer.from_pretrained(folder)
    with torch.no_grad():
        first, second = (
            network(**words(f" {text}", return_tensors="pt")).last_hidden_state[0]
            for text in (prediction, reference)
        )

    def matched(these, those):
        best = [max(torch.cosine_similarity(a, b, dim=0) for b in those) for a in these[1:-1]]
        return float(sum(best) / len(best))

    precision, recall = matched(first, second), matched(second, first)
    return 2 * precision * recall / (precision + recall)


@pytest.mark.parametrize(("layer", "depth"), [(1, 1), (None, 2)])
def test_it_is_the_best_f1_of_greedy_matching(folder, layer, depth):
    predictions = ["blåbær", "Det er kaldt ute"]
    references = [["blåbær på", "nei"], ["varmt", "Ute er det kaldt"]]
    expected = [
        max(by_the_definition(folder, prediction, text, depth) for text in texts)
        for prediction, texts in zip(predictions, references, strict=True)
    ]
    assert score(folder, predictions, references, layer) == pytest.approx(expected, abs=1e-6)


def test_empty_is_zero_and_absent_is_none(folder):
    predictions = ["ja", " \n", None, "ja", "x" * 500]
    references = [["ja"], ["ja"], ["ja"], [" "], ["x" * 600]]
    one = pytest.approx(1)
    assert score(folder, predictions, references) == [one, 0, None, None, one]


def test_scores_are_cached_by_layer(folder):
    first = score(folder, ["ja"], [["nei"]], 1)
    assert score(folder, ["ja"], [["nei"]], 1, offline=True) == first
    assert score(folder, ["ja"], [["nei"]], 2, offline=True) == [None]
    with pytest.raises(InputError, match="layers 0 to 2, and no layer 3"):
        score(folder, ["ja"], [["nei"]], 3)


@pytest.mark.parametrize(
    ("model", "layer", "shown"),
    [
        (ScoreOptions.bertscore_model, None, 10),
        ("roberta-large", None, 17),
        ("a/b", None, "last"),
        ("a/b", 0, 0),
    ],
)
def test_the_signature_names_the_layer(model, layer, shown):
    assert f"model:{model}|layer:{shown}|" in bertscore_signature(model, layer)
