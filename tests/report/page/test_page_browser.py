from xml.etree import ElementTree

import pytest

from tests.browser import HOSTILE
from tests.report.page.pages import report, write_rows

ROWS = [
    dict(
        zip(("id", "system", "prediction", "reference", "judge", "judge_reason"), row, strict=True)
    )
    for row in [
        ("q1", "terse", "Paris", "Paris", 1, "Same city."),
        ("q2", "terse", "Lyon", "Nice", 0, "Another city."),
        ("q3", "terse", "Oslo", "Oslo", 1, "Same city."),
        ("q4", "terse", "Bergen", "Bodø", 0, "Another city."),
        ("q1", "wordy", "the capital", "Paris", 1, "A paraphrase."),
        ("q2", "wordy", "not Nice", "Nice", 0, "Negated."),
        ("q3", "wordy", "Oslo", "Oslo", 1, "Same city."),
        ("q4", "wordy", "Tromsø", "Bodø", None, None),
    ]
]


@pytest.fixture
def show(page, cli):
    def open_report(rows, *options):
        page.goto(report(cli, write_rows(rows), *options).path.as_uri())
        return page

    return open_report


def listed(page):
    return page.locator("article .who").all_text_contents()


def test_sorting_filtering_and_searching(show):
    page = show(ROWS)
    assert listed(page)[:2] == ["wordy q1", "wordy q2"]
    assert "A paraphrase." in page.inner_text("article")
    assert listed(page)[-1] == "wordy q4"
    assert "terse, wordy q3" in listed(page)
    for only, expected in [
        ("rouge1 well below judge", ["wordy q1"]),
        ("rouge1 well above judge", ["wordy q2"]),
        ("Missing or failed", ["wordy q4"]),
    ]:
        page.select_option("#only", only)
        assert listed(page) == expected
    page.select_option("#only", "All answers")
    page.select_option("#system", "wordy")
    page.select_option("#order", "Lowest judge first")
    assert listed(page) == ["wordy q2", "wordy q1", "wordy q3", "wordy q4"]
    page.fill("#search", "NEGAT")
    assert listed(page) == ["wordy q2"]
    page.select_option("#system", "terse")
    assert (listed(page), page.inner_text("#shown")) == ([], "0 of the listed answers match.")


def test_tasks_filter_and_more_answers_come_on_request(show):
    rows = [
        {"id": str(n), "task": f"t{n % 2}", "prediction": "line\n" * 30, "reference": "x"}
        for n in range(26)
    ]
    page = show(rows)
    page.select_option("#task", "t1")
    assert len(listed(page)) == 10
    page.click("#more")
    assert listed(page) == [f"answers t1 · {n}" for n in range(1, 26, 2)]
    assert page.is_hidden("#more")
    folded = page.locator("article").first.bounding_box()["height"]
    page.click(".unfold")
    assert page.locator("article").first.bounding_box()["height"] > 2 * folded


@pytest.mark.parametrize(
    ("prediction", "reference", "marks", "direction"),
    [
        ("😀 L'ÉTÉ, à Nîmes.", "un été à Paris", ["ÉTÉ", "à", "été", "à"], "ltr"),
        ("A: پاسخ خير است", "خیر", ["خير", "خیر"], "rtl"),
    ],
)
def test_shared_words_are_marked_as_rouge_reads_them(prediction, reference, marks, direction, show):
    page = show([{"prediction": prediction, "reference": reference}])
    assert page.locator("article mark").all_text_contents() == marks
    answer = page.locator("article .text").first
    assert answer.text_content() == prediction
    assert answer.evaluate("(node) => getComputedStyle(node).direction") == direction
    page.fill("#search", marks[0].lower().replace("ي", "ی"))
    assert len(listed(page)) == 1


def test_hostile_text_stays_text_and_nothing_is_fetched(show):
    fields = ("id", "system", "input", "prediction", "reference", "judge_reason")
    rows = [row | {"task": HOSTILE} for row in [*ROWS, dict.fromkeys(fields, HOSTILE)]]
    page = show([*rows, ROWS[0] | {"task": "other"}], "--title", HOSTILE)
    page.fill("#search", "onerror")
    assert page.locator("article .text").all_text_contents() == [HOSTILE] * 4
    assert page.locator("img").count() == 0
    assert page.evaluate("window.hacked") is None
    assert page.requested == [page.url]


def test_a_saved_chart_is_an_svg_file_with_the_scores(show):
    page = show(ROWS)
    with page.expect_download() as download:
        page.click("[data-name=answers-rouge1]")
    assert download.value.suggested_filename == "answers-rouge1.svg"
    titles = ElementTree.parse(download.value.path()).iter("{http://www.w3.org/2000/svg}title")
    assert [title.text for title in titles] == ["terse: 0.500", "wordy: 0.417"]


def test_a_phone_does_not_scroll_sideways(show, page):
    page.set_viewport_size({"width": 360, "height": 700})
    show([row | {"system": row["system"] * 20, "input": "x" * 300} for row in ROWS])
    assert page.evaluate("document.documentElement.scrollWidth") == 360
