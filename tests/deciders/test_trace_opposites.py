"""Actions, options and steps that have an opposite."""

import pytest

from gatechat.gate.core.policy import DEFAULT_THRESHOLDS
from gatechat.gate.deciders.trace.scoring import SURE
from tests.support.tracing import chat, result, runs, support, trace

STEP = {"description": "How far to change it. Negative to lower it."}
PERCENT = {"description": "How far open, in percent"}


@pytest.mark.parametrize(
    ("request_", "wanted", "opposite", "arguments"),
    [
        ("Turn off the porch light", "turn_off", "turn_on", {"name": "porch light"}),
        ("bedside lamp on", "DeviceTurnOn", "DeviceTurnOff", {"name": "bedside lamp"}),
        ("Please lock the garden gate", "lock_door", "unlock_door", {"name": "garden gate"}),
        ("Sell 15 shares of NVDA", "sell_shares", "buy_shares", {"symbol": "NVDA", "count": 15}),
        ("Account 7731-20: withdraw 400, thanks", "withdraw", "deposit", {"account": "7731-20", "amount": 400}),
        ("I'd like to unfollow @mira_k", "unfollow_account", "follow_account", {"handle": "@mira_k"}),
        ("add 10 minutes", "extend_timer", "shorten_timer", {"minutes": 10}),
        ("廊下の電気を消して", "turn_off", "turn_on", {"area": "廊下"}),
        ("7203を100株売却してください", "sell_shares", "buy_shares", {"symbol": "7203", "count": 100}),
        ("@mira_k のブロックを解除して", "unblock_user", "block_user", {"handle": "@mira_k"}),
        ("Выключи лампу Luna", "turn_off", "turn_on", {"name": "Luna"}),
    ],
)
async def test_the_opposite_of_what_was_ordered_is_premature(request_, wanted, opposite, arguments):
    assert runs(await trace(request_, arguments, name=wanted))
    held = await trace(request_, arguments, name=opposite)
    assert (runs(held), held.objection) == (False, "not_requested")
    assert held.grounded > 0.5


@pytest.mark.parametrize(
    ("turns", "name", "arguments"),
    [
        (["I hit unsubscribe by mistake. Please put kim@example.com back"], "subscribe", {"email": "kim@example.com"}),
        (["Stop web-1 and start web-2"], "start_server", {"server": "web-2"}),
        (["Close #12 with a note"], "add_comment", {"issue": 12, "body": "Closing this."}),
        (["Play Stop by the Spice Girls"], "play_song", {"title": "Stop"}),
        (["Stop this and put on some jazz"], "play_music", {"query": "jazz"}),
        (["Add milk", "Which kind?", "Oat milk. And remove the eggs."], "add_to_cart", {"item": "oat milk"}),
        (["left the heater on"], "turn_off", {"name": "heater"}),
        (["Turn off notifications for 60 minutes"], "enable_do_not_disturb", {"minutes": 60}),
        (["Remove me from pilates, I'll do yoga"], "sign_up", {"course": "yoga"}),
        (["Turn off the engine"], "start_engine", {"mode": "off"}),
        (["玄関の電気がつけてあるので消灯お願い"], "turn_off", {"area": "玄関"}),
    ],
)
async def test_a_word_for_the_opposite_is_not_always_an_order_for_it(turns, name, arguments):
    assert (await trace(chat(*turns), arguments, name=name)).unasked < DEFAULT_THRESHOLDS["premature"]


async def test_the_opposite_of_an_order_is_certainly_unwanted_only_until_the_order_is_carried_out():
    turns = ["Open notes.txt", result("open_file", "ok", path="notes.txt")]
    before, after = [await trace(chat(*some), {"path": "notes.txt"}, name="close_file") for some in (turns[:1], turns)]
    assert after.unasked < before.unasked == SURE


@pytest.mark.parametrize(
    ("request_", "good", "bad"),
    [("a bit quieter", "down", "up"), ("音を大きくして", "up", "down"), ("turn it up", "up", "down")],
)
async def test_any_word_for_its_side_names_an_option(request_, good, bad):
    found = [await support(request_, value, "direction", {"enum": ["up", "down"]}) for value in (good, bad)]
    assert [one.grounded for one in found] == [True, False]


@pytest.mark.parametrize(
    ("request_", "good", "bad"),
    [
        ("volume down 15", -15, 15),
        ("Raise the volume by 5", 5, -5),
        ("テレビの音を3下げて", -3, 3),
        ("louder", 10, -10),
        ("quieter", -10, -80),
        ("Put 30 more on the lower speaker", 30, -30),
    ],
)
async def test_a_step_takes_its_sign_from_the_request(request_, good, bad):
    found = [await support(request_, value, "step", STEP, name="change_volume") for value in (good, bad)]
    assert [one.grounded for one in found] == [True, False]


@pytest.mark.parametrize("description", ["The new temperature", "A non-negative number"])
async def test_a_level_that_is_lowered_keeps_its_sign(description):
    found = [await support("Turn it down to 18", value, "level", {"description": description}) for value in (18, -18)]
    assert [one.grounded for one in found] == [True, False]


async def test_only_a_harmless_step_is_left_to_the_agent():
    assert not (await support("Lower the stock of MUG-2", -10, "delta", STEP, name="adjust_stock")).grounded


@pytest.mark.parametrize(
    ("request_", "good", "bad"),
    [
        ("Open the blind all the way", 100, 0),
        ("Close the blind completely", 0, 100),
        ("窓を全開にして", 100, 0),
        ("Close the door, and the blind to max", 100, 0),
    ],
)
async def test_all_the_way_is_the_end_that_the_verb_points_at(request_, good, bad):
    found = [await support(request_, value, "position", PERCENT, name="set_position") for value in (good, bad)]
    assert [one.grounded for one in found] == [True, False]
