"""The size of a report on 100,000 rows, and how long Chromium takes to open it.

python -m benchmarks.report_size [CASE ...]
"""

import json
import random
import sys
import time
from itertools import accumulate
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from judgekit.commands.report import report_on
from judgekit.options.report import ReportOptions
from tests.browser import CHROMIUM, launch

ROWS, SYSTEMS, RUNS = 100_000, 10, 5
LATIN, PERSIAN = "abcdefghijklmnopqrstuvwxyzé", "ابپتثجچحخدذرزژسشصضطظعغفقکگلمنوهی"
CASES = {
    "short answers": (LATIN, 12, 6, 1),
    "summaries": (LATIN, 400, 60, 1),
    "Persian summaries": (PERSIAN, 400, 60, 1),
    "short answers, 50 tasks": (LATIN, 12, 6, 50),
}
"""The alphabet, the words in an input and in an answer, and the number of tasks."""


def make_rows(alphabet, input_words, answer_words, tasks):
    """Made-up words at Zipf's frequencies. Answers and reasons seldom repeat, to share no text."""
    draw = random.Random(0)
    vocabulary = ["".join(draw.choices(alphabet, k=draw.randint(2, 9))) for _ in range(50_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))

    def words(count):
        return draw.choices(vocabulary, cum_weights=weights, k=count)

    for item in range(ROWS // SYSTEMS):
        question, reference = " ".join(words(input_words)), words(answer_words)
        for system in range(SYSTEMS):
            kept = draw.randint(0, answer_words)
            yield {
                "id": str(item),
                "task": f"task-{item % tasks}",
                "system": f"system-{system}",
                "input": question,
                "prediction": " ".join(reference[:kept] + words(answer_words - kept + 1)) + ".",
                "reference": " ".join(reference),
                "judge": int(draw.random() < kept / answer_words),
                "judge_reason": " ".join(words(25)),
            }


def seconds_to_open(browser, path):
    """Until the first answers are painted: by the clock, and in the CPU time of the page's process.
    The second also holds on a busy machine."""
    with browser.new_page() as page:
        devtools = page.context.new_cdp_session(page)
        devtools.send("Performance.enable")
        start = time.perf_counter()
        page.goto(path.as_uri())
        page.locator("article").first.wait_for()
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        taken = time.perf_counter() - start
        metrics = {
            m["name"]: m["value"] for m in devtools.send("Performance.getMetrics")["metrics"]
        }
        return taken, metrics["ProcessTime"], page.inner_text("#answers > .note").partition(":")[0]


def main():
    if not CHROMIUM:
        sys.exit("This needs chromium on PATH.")
    with TemporaryDirectory() as folder:
        answers, report = Path(folder, "answers.jsonl"), Path(folder, "report.html")
        for name in sys.argv[1:] or CASES:
            case = CASES[name]
            with answers.open("w", encoding="utf-8") as file:
                file.writelines(json.dumps(r, ensure_ascii=False) + "\n" for r in make_rows(*case))
            start = time.perf_counter()
            report_on(ReportOptions([answers], out=report))
            built = time.perf_counter() - start
            with launch() as browser:
                timings = [seconds_to_open(browser, report) for _ in range(RUNS)]
            seconds, of_cpu, listed = zip(*timings, strict=True)
            print(
                f"{name}: {report.stat().st_size / 1e6:.1f} MB (target: under 15); opens in "
                f"{median(seconds):.2f} s, at worst {max(seconds):.2f} s (target: 2); "
                f"{median(of_cpu):.2f} s of CPU; scored and written in {built:.1f} s\n"
                f"  {listed[0]}",
                flush=True,
            )


if __name__ == "__main__":
    main()
