"""The labelling page, in Chromium."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.labelling.runs import column, label_server, make_run, press, saved

LONG = "Una frase bastante larga del artículo, con varias palabras más. " * 150

IS_IN_VIEW = """node => {
  const box = node.getBoundingClientRect();
  const corners = [[box.left + 5, box.top + 5], [box.right - 5, box.bottom - 5]];
  return corners.every(([x, y]) => node.contains(document.elementFromPoint(x, y)));
}"""

LEFT_TO_RIGHT = """(paragraph, parts) => {
  const walker = document.createTreeWalker(paragraph, NodeFilter.SHOW_TEXT), lefts = [];
  while (walker.nextNode()) {
    for (let at = 0; at < walker.currentNode.length; at++) {
      const range = new Range();
      range.setStart(walker.currentNode, at);
      range.setEnd(walker.currentNode, at + 1);
      lefts.push(range.getBoundingClientRect().left);
    }
  }
  const left = (part) => lefts[paragraph.textContent.indexOf(part)];
  return parts.toSorted((a, b) => left(a) - left(b));
}"""


def shown(page):
    return page.inner_text("#question")


@pytest.mark.parametrize(("width", "height"), [(1366, 657), (375, 667)])
def test_long_texts_leave_everything_in_view_and_keep_their_place(width, height, page):
    make_run([LONG], inputs=2, input=LONG)
    page.set_viewport_size({"width": width, "height": height})
    panes = page.locator("#context, #answer")
    with label_server(rubric="summary-criteria") as server:
        page.goto(server.url)
        for part in ("#context", "#answer", "[aria-current=true]", "#instructions", "#choices"):
            assert page.locator(part).evaluate(IS_IN_VIEW), part
        assert page.locator("#progress").evaluate(IS_IN_VIEW)
        boxes = [pane.bounding_box() for pane in panes.all()]
        assert sum(box["width"] * box["height"] for box in boxes) > 0.5 * width * height
        panes.evaluate_all("panes => panes.forEach(pane => pane.scrollTop = 200)")
        assert page.inner_text("[aria-current=true]").lower() == "faithfulness"
        press(page, "4", "0 of 2 answers finished · 1 of 6 labels saved")
        assert page.inner_text("[aria-current=true]").lower() == "coverage"
        assert page.inner_text("#instructions").startswith("Coverage. 5:")
        assert panes.evaluate_all("panes => panes.map(pane => pane.scrollTop)") == [200, 200]
        press(page, "3", "2 of 6")
        press(page, "2", "1 of 2 answers finished")
        assert page.evaluate("byId('answer').scrollTop") == 0


def test_a_long_source_leaves_the_reference_in_view(page):
    make_run(inputs=1, input=LONG)
    with label_server() as server:
        page.goto(server.url)
        assert page.locator("#context .text").last.evaluate(IS_IN_VIEW)


def test_a_double_click_or_key_press_gives_one_label(page):
    make_run()
    with label_server() as server:
        page.goto(server.url)
        page.locator("#choices button").first.hover()
        for count in (1, 2):  # Slow enough for the next answer to be on the page.
            page.mouse.down(click_count=count)
            page.mouse.up(click_count=count)
            expect(page.locator("#count")).to_have_text("1 of 6 saved")
            page.wait_for_timeout(320)
        page.evaluate("""async () => {
          const [first, second] = [1, 2].map(() => new KeyboardEvent("keydown", {key: "n"}));
          document.dispatchEvent(first);
          while (saving) await new Promise((done) => setTimeout(done, 5));
          document.dispatchEvent(second);
        }""")
        page.wait_for_timeout(200)
    assert [label["verdict"] for label in saved("ana")] == ["yes", "no"]


def test_a_second_tab_does_not_replace_a_label_in_silence(page, browser):
    make_run()
    # Two servers, as two commands may be running.
    with label_server() as first, label_server() as second, browser.new_page() as other:
        page.goto(first.url)
        other.goto(second.url)
        press(page, "y", "1 of 6")
        answer = shown(other)
        press(other, "n")
        expect(other.locator("#problem")).to_contain_text("has labelled this “yes”")
        assert (shown(other), len(saved("ana"))) == (answer, 1)
        press(other, "n")
        expect(other.locator("#saved")).to_contain_text("Saved “no”")
    assert [label["verdict"] for label in saved("ana")] == ["yes", "no"]


def test_back_retraces_the_way_after_a_skip_and_a_label_can_be_removed(page):
    make_run(["right"], inputs=3)
    with label_server() as server:
        page.goto(server.url)
        way = [shown(page)]
        for key, count in ("y", "1 of"), ("ArrowRight", "1 of"), ("n", "2 of"):
            press(page, key, count)
            way.append(shown(page))
        assert way[3] == way[1]
        for earlier in way[2::-1]:
            page.keyboard.press("ArrowLeft")
            assert shown(page) == earlier
        press(page, "Delete", "1 of 3")
        assert shown(page) == way[0]
        page.reload()
        assert (page.inner_text("#count"), shown(page)) == ("1 of 3 saved", way[0])
    assert [score for score in column("human") if score is not None] == [0]


# Each text, with parts of it in the order in which they must stand from left to right.
PERSIAN = [
    ("زبان C++ سریع است.", [".", "سریع", "C", "++", "زبان"]),
    ("حاصل 5 - 3 = 2 است", ["است", "5", "3", "2", "حاصل"]),
    ("حاصل ۵ - ۳ = ۲ است", ["است", "۵", "۳", "۲", "حاصل"]),
    ("دما -7 درجه", ["درجه", "-", "7", "دما"]),
    ("<answer><strong>تهران</strong> است", ["است", "</", "/strong>", "تهران", "<answer"]),
    ("دستور `print(total_count);` را بزن", ["بزن", "print", ")", ";", "دستور"]),
    ("1. Python (زبان) و GPT-4.", ["G", "4", "زبان", "Python", "1"]),
    ("**پاسخ:** Paris است", ["است", "Paris", ":", "پاسخ"]),
    ("**کتابخانه NumPy** است", ["است", "** ", "NumPy", "کتابخانه"]),
    ("کد:\n```\nx = f(1);\n```\nپایان", ["x", "f", ";"]),
    ("The word سلام 3 times", ["The", "سلام", "3", "times"]),
]


def test_right_to_left_text_with_markup_code_and_numbers_reads_in_order(page):
    make_run(["x"], inputs=1, contexts=[text for text, _ in PERSIAN])
    Path("own.yaml").write_text("prompt: '{contexts} {prediction}'", encoding="utf-8")
    with label_server(rubric="own.yaml") as server:
        page.goto(server.url)
        paragraphs = page.locator("#context .text").all()
        for paragraph, (text, parts) in zip(paragraphs, PERSIAN, strict=True):
            assert paragraph.text_content() == text
            assert paragraph.evaluate(LEFT_TO_RIGHT, parts[::-1]) == parts
