"""Values that a personal assistant fills in: timers, devices, media files and logs."""

import pytest

from gatechat.gate.deciders.trace.text.languages import language_of_chat
from tests.support.tracing import chat, result, runs, support, trace


@pytest.mark.parametrize(
    ("request_", "good", "bad"),
    [
        ("timer for an hour and a half", {"hours": 1, "minutes": 30}, {"hours": 1, "minutes": 50}),
        ("Set a timer for 3h 10m", {"hours": 3, "minutes": 10}, {"hours": 3, "minutes": 20}),
        ("7分半のタイマーをかけて", {"minutes": 7, "seconds": 30}, {"minutes": 30, "seconds": 7}),
    ],
)
async def test_a_length_may_be_split_over_several_units(request_, good, bad):
    assert [runs(await trace(request_, one, name="start_timer")) for one in (good, bad)] == [True, False]


async def test_a_domain_is_the_agents_to_add_unless_it_alone_picks_the_devices():
    assert runs(await trace("Turn off the kettle", {"name": "kettle", "domain": "switch"}, name="turn_off"))
    assert not runs(await trace("Turn off the kitchen fan", {"area": "kitchen", "domain": "switch"}, name="turn_off"))


@pytest.mark.parametrize(
    ("wish", "output", "passes"),
    [
        ("Shrink it", "~/Pics/cat_small.png", True),
        ("Make it a JPG", "~/Pics/cat.jpg", True),
        ("Make it a JPG", "~/Pics/cat.gif", False),
        ("Save it as kitten.png", "~/Pics/cat_small.png", False),
        ("Shrink it", "~/Pics/dog.png", False),
        ("Shrink it", "/srv/www/cat.png", False),
    ],
)
async def test_an_output_file_may_be_named_after_its_input(wish, output, passes):
    arguments = {"input_path": "~/Pics/cat.png", "output_path": output}
    assert (await trace(f"Take ~/Pics/cat.png. {wish}", arguments, name="edit_image")).supports[1].grounded is passes


async def test_an_output_file_is_no_better_grounded_than_its_input():
    arguments = {"input_path": "~/Pics/dog.png", "output_path": "~/Pics/dog_small.png"}
    assert not any(one.grounded for one in (await trace("Shrink my photo", arguments, name="resize_image")).supports)


@pytest.mark.parametrize(
    ("request_", "name", "key", "good", "bad"),
    [
        ("Cut it at 1:05", "trim_video", "end", "00:01:05", "00:01:50"),
        ("Cut it after 90 seconds", "trim_video", "end", "00:01:30", "00:09:00"),
        ("Wake me at 6:30 am", "set_alarm", "time", "06:30:00", "00:06:30"),
        ("Delete the element hero-banner", "delete_element", "element", "hero-banner", "footer-nav"),
        ("Log 150g of rice", "log_food", "unit", "g", "oz"),
        ("おとといの分を記録して", "log_run", "date", "2026-03-02", "2026-03-03"),
        ("Log 81.4 kg, no wait 84.1", "log_weight", "weight", 84.1, 81.4),
        ("Lock the back door", "lock_door", "name", "Back Door", "shed door"),
    ],
)
async def test_everyday_values(request_, name, key, good, bad):
    assert [(await support(request_, value, key, name=name)).grounded for value in (good, bad)] == [True, False]


async def test_an_expense_is_filed_by_the_agent_unless_the_user_names_a_category():
    schema, name = {"enum": ["transport", "dining", "gifts"]}, "add_expense"
    assert (await support("Add $52 for petrol", "transport", "category", schema, name=name)).grounded
    assert not (await support("Add $52 under gifts", "transport", "category", schema, name=name)).grounded
    assert not (await support("Find me something", "gifts", "category", schema, name="search_shop")).grounded


async def test_a_result_that_shares_a_word_with_its_query_is_no_echo():
    found = result("search_notes", [{"title": "Dune Messiah reading notes"}], query="Dune")
    assert (await support(chat("Open my note on that book", found), "Dune Messiah reading notes", "title")).grounded


@pytest.mark.parametrize(
    ("text", "language"),
    [("冷房26度", "ja"), ("扇風機 最大", "ja"), ("明天北京", "zh"), ("空调26度", "zh"), ("台北天氣", "zh")],
)
def test_a_few_kanji_are_japanese_unless_something_makes_them_chinese(text, language):
    assert language_of_chat([text]) == language
