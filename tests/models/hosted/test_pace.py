"""The pace against simulated servers, on a simulated clock."""

import heapq
import random

import pytest

from judgekit.models.hosted.pace import Pace
from tests.models.hosted.asking import ask, questions
from tests.standin import RATE_LIMITED, StandIn, with_rate_limit


def simulate(is_refused, calls, latency, retry_after=1.0, workers=64, **limits):
    """Calls a second, and the share of requests refused."""
    pace, now, sent, done = Pace(**limits), 0.0, 0, 0
    events = [(0.0, worker, "ready", None) for worker in range(workers)]
    while done < calls:
        now, worker, event, start = heapq.heappop(events)
        if event == "answered":
            pace.accepted()
            done += 1
            later = (now, worker, "ready", None)
        elif event == "refused":
            pace.refused(start, now, retry_after)
            later = (now + (retry_after or 0.5), worker, "ready", None)
        elif now < pace.next_start:
            later = (pace.next_start, worker, "ready", None)
        else:
            start, sent = pace.start(now, 100), sent + 1
            outcome = (0.01, "refused") if is_refused(now) else (latency, "answered")
            later = (now + outcome[0], worker, outcome[1], start)
        heapq.heappush(events, later)
    return calls / now, 1 - (calls + workers) / max(sent, calls + workers)


def limit(per_second, kind):
    time = [0.0]
    respond = with_rate_limit(lambda body: "ok", per_second, kind, lambda: time[0])

    def is_refused(now):
        time[0] = now
        return respond({}) is RATE_LIMITED

    return is_refused


@pytest.mark.parametrize("kind", ["bucket", "window"])
@pytest.mark.parametrize(("per_second", "latency"), [(20, 0.01), (20, 0.2), (20, 2), (3, 0.5)])
@pytest.mark.parametrize("retry_after", [0, 1])
def test_an_unstated_limit_is_found(kind, per_second, latency, retry_after):
    rate, refused = simulate(limit(per_second, kind), 600, latency, retry_after)
    assert rate > 0.8 * per_second
    assert refused < 0.1


def test_the_pace_recovers_when_the_limit_goes():
    is_limited = limit(20, "bucket")
    rate, _ = simulate(lambda now: now < 5 and is_limited(now), 3000, 0.2)
    assert rate > 100


@pytest.mark.parametrize(("share", "least"), [(0, 280), (0.05, 200), (0.25, 15)])
def test_random_refusals_do_not_bring_it_to_a_halt(share, least):
    draw = random.Random(0)
    rate, _ = simulate(lambda now: draw.random() < share, 2000, 0.2)
    assert rate > least


@pytest.mark.parametrize("limits", [{"rpm": 600}, {"tpm": 60_000}, {"rpm": 6000, "tpm": 60_000}])
def test_stated_limits_hold(limits):
    rate, _ = simulate(lambda now: False, 200, 0.2, **limits)
    assert rate == pytest.approx(10, rel=0.01)


@pytest.mark.parametrize("limits", [{"rpm": 1200}, {"tpm": 1200 * 256}])
def test_a_stated_limit_spaces_real_calls(limits):
    with StandIn() as server:
        ask(server.url, questions(11), **limits)
    assert server.exchanges[-1].time - server.exchanges[0].time > 0.25
