from datetime import UTC, date, datetime

import genai_prices
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013

from doneness.config.prices import ModelPrice, Prices, load_prices
from doneness.errors import InputError
from doneness.meter.catalogue import find_model
from doneness.meter.cost import cost_report, price_events, price_trace
from doneness.model.cost import Tokens
from doneness.model.trace import ModelCall, Session, Trace
from tests.logs import reply, write_lines


@pytest.mark.parametrize(
    ("folder", "calls", "tokens", "usd"),
    [
        ("claude-code", 169, Tokens(861, 91_032, 10_043_199, 504_761), 10.057670),
        ("codex-rollout", 33, Tokens(209_960, 8_827, 1_292_288, 0), 1.353497),
    ],
)
def test_the_reference_totals_match(shared, folder, calls, tokens, usd):
    total = cost_report([shared / "traces" / "samples" / folder], Prices()).total
    assert (total.calls, total.tokens, total.usd, total.label) == (calls, tokens, approx(usd, abs=1e-6), "priced")


def test_averths_example_gives_its_figures_but_for_the_redo_that_it_calls_waste(shared):
    report = cost_report([shared / "peers" / "examples" / "averth" / "events.jsonl"], Prices())
    total, went = report.total, report.breakdown
    assert (total.usd, total.accepted, total.usd_per_accepted) == (approx(2.3678), 1, approx(2.3678))
    assert (went.retry_path_usd, went.context_growth, went.context_tax_usd) == (approx(0.0113), 2.0, approx(0.0042))
    # Averth's 0.1746 keeps the 1,100 tokens that were thrown away, and wastes the 3,200 that succeeded.
    assert went.token_yield == approx(3200 / 6300)
    assert (report.unknown_models, total.unpriced_calls) == ({"house-model": 1}, 1)


MODELS = ["claude-opus-4-6", "claude-sonnet-4-5", "gpt-5.6-sol", "gpt-5.4", "gemini-2.5-pro", "deepseek-chat", "gpt-4o"]
COUNT = st.integers(0, 150_000) | st.sampled_from([0, 200_000, 200_001, 272_000])


@given(st.sampled_from(MODELS), st.integers(1_750_000_000, 1_800_000_000), st.lists(COUNT, min_size=5, max_size=5))
def test_any_call_costs_what_genai_prices_says(model, time, counts):
    fresh, output, read, write, hour = counts
    usage = genai_prices.Usage(
        input_tokens=fresh + read + write + hour,
        output_tokens=output,
        cache_read_tokens=read,
        cache_write_tokens=write + hour,
        cache_write_1h_tokens=hour,
    )
    theirs = genai_prices.calc_price(usage, model, genai_request_timestamp=datetime.fromtimestamp(time, UTC))
    ours = price_events(Trace("test", [Session("s", events=[ModelCall("c", time, model, *counts)])]), Prices())
    assert ours.usd == approx(float(theirs.total_price), abs=1e-8)


def test_the_tier_is_each_calls_own_and_ends_on_its_date(report_on):
    before = "2026-03-12T23:59:00Z"
    assert report_on([reply(name, 150_000, 0, time=before) for name in "ab"]).total.usd == approx(1.5)
    assert report_on([reply("a", 300_000, 0, time=before)]).total.usd == approx(3.0)
    assert report_on([reply("a", 300_000, 0, time="2026-03-13T00:00:00Z")]).total.usd == approx(1.5)


def test_a_listed_speed_is_priced_and_any_other_is_a_named_estimate(report_on):
    batch = report_on([reply("a", usage={"service_tier": "batch"}, time="2026-11-01T00:00:00Z")])
    assert (batch.total.usd, batch.total.label) == (approx(0.00375), "priced")
    warp = report_on([reply("a", usage={"speed": "warp"})])
    assert (warp.total.usd, warp.total.label) == (approx(0.0075), "estimated")
    assert "'warp'" in warp.notes[0]


def test_web_searches_are_charged_for_each_use(report_on):
    assert report_on([reply("a", 0, 0, usage={"server_tool_use": {"web_search_requests": 3}})]).total.usd == approx(
        0.03
    )


@pytest.mark.parametrize(
    "name",
    [
        "claude-opus-4-6-turbo",
        "claude-opus-4-65",
        "claude-sonnet-4-5x",
        "my-claude-haiku-4-5",
        "gemini-3-pro-preview-ultra",
        "gpt-99",
    ],
)
def test_an_unknown_model_is_named_and_counted_and_never_priced_as_a_lookalike(report_on, name):
    report = report_on([reply("a", model=name)])
    assert (report.total.usd, report.total.unpriced_calls, report.unknown_models) == (None, 1, {name: 1})
    assert (report.total.tokens.input, report.breakdown.context_tax_usd) == (1000, None)


@pytest.mark.parametrize(
    ("name", "listed"),
    [
        ("claude-sonnet-4-20250514", "claude-sonnet-4-0"),
        ("Claude-Opus-4-6[1m]", "claude-opus-4-6"),
        ("claude-haiku-4-5@20251001", "claude-haiku-4-5"),
        ("us.anthropic.claude-sonnet-4-6", "regional.anthropic.claude-sonnet-4-6-v1:0"),
        ("litellm_proxy/openai/gpt-4o-2024-08-06", "gpt-4o"),
        ("gemini-2.5-pro-preview-05-06", "gemini-2.5-pro"),
        ("models/gemini-2.0-flash-001", "gemini-2.0-flash"),
    ],
)
def test_a_release_date_or_a_hosts_decoration_does_not_hide_a_model(name, listed):
    assert find_model("", name).id == listed


def test_the_users_prices_apply_by_date_and_tier_and_reprice_what_is_indexed(report_on):
    rows = [reply("a", model="house"), reply("b", 5000, 0, model="house"), reply("c", model="alias")]
    assert report_on(rows).total.usd is None
    models = (
        ModelPrice("house", input=1, output=10),
        ModelPrice("house", input=2, output=20, above=2000),
        ModelPrice("house", input=99, output=99, since=date(2030, 1, 1)),
        ModelPrice("alias", same_as="claude-opus-4-6"),
    )
    assert report_on(rows, prices=Prices(models)).total.usd == approx(0.002 + 0.01 + 0.0075)


@pytest.mark.parametrize(
    "text",
    [
        "[[models]]\nname = 'm'\ninput = 1",
        "[[models]]\nname='m'\ninput=-1\noutput=1",
        "[tools]\nBash = nan",
        "model = 1",
        "=",
    ],
)
def test_a_bad_price_file_is_refused_with_its_cause(tmp_path, text):
    (tmp_path / "prices.toml").write_text(text)
    with pytest.raises(InputError, match=r"not (a valid price file|valid TOML)"):
        load_prices(tmp_path / "prices.toml")


def test_one_trace_is_priced_with_its_subagents_and_each_call_once(tmp_path):
    side = {"isSidechain": True, "agentId": "x"}
    write_lines(tmp_path / "s1" / "subagents" / "agent-x.jsonl", [reply("a", **side), reply("b", **side)])
    total = price_trace(write_lines(tmp_path / "s1.jsonl", [reply("a", output=1), reply("a")]))
    assert (total.calls, total.usd, total.tokens.output) == (2, approx(0.015), 200)


def test_a_price_for_a_model_with_no_name_is_refused(tmp_path):
    (tmp_path / "prices.toml").write_text('[[models]]\nname = ""\ninput = 1\noutput = 2\n')
    with pytest.raises(InputError, match=r"models\[0\]\.name"):
        load_prices(tmp_path / "prices.toml")
