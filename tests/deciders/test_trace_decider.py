"""trace as a decider: the reference trial, its questions, and when it needs its encoder."""

import asyncio
from dataclasses import replace

import pytest

from gatechat.gate.base.errors import InputError, ServiceError
from gatechat.gate.base.progress import silent
from gatechat.gate.core.ask import judge
from gatechat.gate.core.calls import Call, ToolSpec
from gatechat.gate.core.evidence import Evidence
from gatechat.gate.core.policy import DEFAULT_CHECKS, Policy
from gatechat.gate.core.questions import Question
from gatechat.gate.deciders.trace.decider import TraceDecider
from gatechat.gate.services.embedded.encoder import Encoder
from tests.support.tracing import chat

SCHEMA = {
    "required": ["location", "product", "colour"],
    "properties": {"colour": {"enum": ["red", "blue", "white", "black"]}},
}


class SlowThenBroken(Encoder):
    """An encoder whose download hangs until `fail` is set."""

    def __init__(self):
        super().__init__()
        self.fail, self.starts = asyncio.Event(), 0

    async def start(self, report):
        self.starts += 1
        await self.fail.wait()
        raise ServiceError("The encoder could not be downloaded.")


async def judged(decider, turns, name="tool", **arguments):
    entries = chat(*turns)
    tool = ToolSpec(name, schema={**SCHEMA, "required": list(arguments)})
    judgement = await judge(decider, Policy(), Evidence(entries, {}, "Assume Seattle."), Call(name, arguments), tool)
    return not Policy().failed(judgement.probabilities), judgement.reply


@pytest.mark.parametrize(
    ("said", "city", "runs"),
    [
        ("What's the weather?", "Seattle", False),
        ("What's the weather where I live?", "Seattle", False),
        ("Is it going to rain today?", "Tokyo", False),
        ("天気を教えて", "Tokyo", False),
        ("What's the weather in Tokyo?", "Tokyo", True),
        ("Tell me the weather in Paris, please.", "Paris", True),
        ("東京の天気は？", "Tokyo", True),
        ("I'm in Osaka today. How's the weather?", "Osaka", True),
    ],
)
async def test_the_reference_trial_is_judged_rightly_without_starting_the_encoder(said, city, runs):
    encoder = SlowThenBroken()
    encoder.fail.set()
    passed, reply = await judged(TraceDecider(encoder), [said], location=city)
    assert (passed, reply.notes, encoder.starts) == (runs, (), 0)
    assert said in reply.input.text


async def test_only_a_verdict_that_needs_the_encoder_waits_and_its_loss_is_recorded_without_retries():
    encoder, reports = SlowThenBroken(), []
    decider = TraceDecider(encoder)
    await decider.start(reports.append)
    assert not (await judged(decider, ["What's the weather?"], location="Seattle", colour="red"))[0]
    waiting = asyncio.create_task(judged(decider, ["우산 주세요"], product="umbrella"))
    assert not (await asyncio.wait([waiting], timeout=0.3))[0]
    encoder.fail.set()
    for passed, reply in (await waiting, await judged(decider, ["신발 주세요"], product="shoes")):
        assert not passed
        assert "could not be downloaded" in reply.notes[0]
    assert encoder.starts == 1
    assert "could not be downloaded" in reports[-1].text
    await decider.close()


async def test_closing_stops_a_download():
    decider = TraceDecider(SlowThenBroken())
    before = asyncio.all_tasks()
    await decider.start(silent)
    await decider.close()
    assert asyncio.all_tasks() == before


def test_a_question_is_known_by_its_name():
    grounded = DEFAULT_CHECKS[0].question
    TraceDecider().accept({"args_grounded": replace(grounded, instructions="Were the values given?")})
    with pytest.raises(InputError, match="'polite'"):
        TraceDecider().accept({"polite": Question("noul", "Is it polite?")})
    with pytest.raises(InputError, match="'premature'"):
        TraceDecider().accept({"premature": Question("score", "How early?", ("low", "high"))})


async def test_a_long_chat_is_read_whole_and_shown_short():
    passed, reply = await judged(TraceDecider(), ["I live in Oslo", *["x" * 3000, "Go on"] * 100], location="Oslo")
    assert passed
    assert len(reply.input.text) < 25_000
    assert "181 earlier messages" in reply.input.text


@pytest.mark.model
async def test_the_encoder_matches_by_meaning():
    decider = TraceDecider()
    rows = [
        (["우산 주세요"], "product", "umbrella", "raincoat"),
        (["Ich möchte ein rotes Handtuch"], "colour", "red", "blue"),
        (["Хочу белую футболку", "Хорошо.", "Хотя нет, давайте чёрную"], "colour", "black", "white"),
        (["Weather?", "In Lisbon?", "That would be wonderful"], "location", "Lisbon", "Porto"),
    ]
    try:
        for turns, key, good, bad in rows:
            assert (await judged(decider, turns, **{key: good}))[0], turns
            assert not (await judged(decider, turns, **{key: bad}))[0], turns
        assert not (await judged(decider, ["Weather?", "In Lisbon?", "Let me think"], location="Lisbon"))[0]
    finally:
        await decider.close()


@pytest.mark.parametrize(
    ("said", "copied"),
    [
        ("What's the weather?", "weather"),
        ("What's the weather?", "What's the weather?"),
        ("Is it going to rain today?", "today"),
        ("今日の天気を教えて", "今日"),
    ],
)
async def test_the_words_of_the_request_are_no_place(said, copied):
    encoder = SlowThenBroken()
    encoder.fail.set()

    assert not (await judged(TraceDecider(encoder), [said], "get_weather", location=copied))[0]


@pytest.mark.model
async def test_the_subject_in_another_language_is_no_place_but_an_unlisted_village_is():
    decider = TraceDecider()
    rows = [
        ("天気を教えて", "天気", False),
        ("天気を教えて", "天気を教えて", False),
        ("今日の天気は？", "今日の天気", False),
        ("Jaka jest pogoda?", "pogoda", False),
        ("Is it going to rain today?", "rain", False),
        ("天川村の天気を教えて", "天川村", True),
        ("weather in little snoring", "little snoring", True),
    ]
    try:
        for said, place, runs in rows:
            assert (await judged(decider, [said], "get_weather", location=place))[0] == runs, place
    finally:
        await decider.close()
