"""Requests in Japanese to tools whose schemas and results are in English."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatechat.gate.core.calls import Call, ToolSpec
from gatechat.gate.core.evidence import Evidence
from gatechat.gate.deciders.trace.text.dictionary import entries_in, find_translated, look_up
from gatechat.gate.deciders.trace.text.words import read
from gatechat.gate.deciders.trace.tracer import Tracer
from tests.support.tracing import STATE, chat, result, runs, support, trace


def translated(phrase, said):
    text = read(said, ("ja",))
    return [text.quote(mention.span) for mention in find_translated(phrase, text)]


@pytest.mark.parametrize(
    ("phrase", "said", "found"),
    [
        ("express", "速達でお願いします", ["速達"]),
        ("black_tea", "紅茶をください", ["紅茶"]),
        ("green_tea", "紅茶をください", []),
        ("approved", "承認済みのものだけ", ["承認"]),
        ("discard", "古いのは捨ててください", ["捨て"]),
        ("kettle", "電気ケトルが壊れていました", ["電気ケトル"]),
        ("red umbrella", "赤い傘を探して", ["赤い傘"]),
        ("red umbrella", "赤い靴と、それから父に贈る傘を探して", []),
        ("smoking", "禁煙の部屋で", []),
        ("non_smoking", "禁煙の部屋で", ["禁煙"]),
        ("medium", "セール中の服を見せて", []),
        ("pie", "パイロットになりたい", []),
        ("卓球", "ピンポンがしたい", ["ピンポン"]),
    ],
)
def test_an_english_phrase_is_found_in_japanese_words(phrase, said, found):
    assert translated(phrase, said) == found


def test_chinese_is_not_read_as_japanese():
    assert not find_translated("letter", read("我要买手紙", ("zh",)))


@given(st.text("速達紅茶のをでケトルーッ傘a1 、\n\t\ud800", max_size=30))
def test_every_entry_is_that_of_its_span(said):
    text = read(said, ("ja",))
    assert all(one.glosses and one.glosses == look_up(text.folded[slice(*one.span)]) for one in entries_in(text))


@pytest.mark.parametrize(
    ("said", "options", "right"),
    [
        ("半袖を注文して", ["short", "long", "sleeveless"], "short"),
        ("長袖ではなく半袖を注文して", ["short", "long"], "short"),
        ("四角いのを注文して", ["round", "square", "heart"], "square"),
        ("抹茶味を注文して", ["chocolate", "matcha", "strawberry"], "matcha"),
        ("灰色のを注文して", ["WHITE", "BLACK", "GRAY"], "GRAY"),
    ],
)
async def test_only_the_option_that_was_named_runs(said, options, right):
    for option in options:
        traced = await trace(said, {"style": option}, schema={"style": {"enum": options}}, name="order_item")
        assert runs(traced) is (option == right), option


async def test_the_pane_shows_the_word_that_was_translated():
    found = await support("速達で送って", "express", "speed", {"enum": ["standard", "express"]}, name="send_parcel")
    assert (found.origin, found.span, found.note) == ("user", "速達", "translated")


@pytest.mark.parametrize(("said", "passes"), [("P-77を速達で送って", False), ("P-77を母に送って", True)])
async def test_a_default_yields_to_an_option_in_japanese(said, passes):
    schema = {"speed": {"enum": ["standard", "express"], "default": "standard"}}
    assert runs(await trace(said, {"id": "P-77", "speed": "standard"}, schema=schema, name="send_parcel")) is passes


@pytest.mark.parametrize(
    ("said", "flag", "right"),
    [
        ("Queenをシャッフルで流して", "shuffle", True),
        ("Queenをシャッフルなしで流して", "shuffle", False),
        ("シャッフルはせずにQueenを流して", "shuffle", False),
        ("Queenを流して。シャッフルはオフで", "shuffle", False),
        ("Queenを流して", "shuffle", False),
        ("Queenを歌詞つきで流して", "lyrics", True),
        ("歌詞は省いてQueenを流して", "lyrics", False),
        ("Queenを流して、歌詞も出してもらえませんか", "lyrics", True),
    ],
)
async def test_a_flag_follows_the_predicate_of_its_word(said, flag, right):
    tool = ToolSpec("play_music", "Play music.", {"properties": {"artist": {}, flag: {"type": "boolean"}}})
    for value in (True, False):
        call = Call(tool.name, {"artist": "Queen", flag: value})
        assert runs(await Tracer().trace(Evidence(chat(said), STATE), call, tool)) is (value == right), value


async def test_a_description_in_japanese_may_say_what_each_option_is():
    schema = {"enum": ["checking", "savings"], "description": "出金元（checkingは普通預金、savingsは貯蓄預金）"}
    assert (await support("普通預金から出して", "checking", "account", schema, name="withdraw")).grounded
    assert not (await support("普通預金から出して", "savings", "account", schema, name="withdraw")).grounded


async def test_a_particle_in_a_description_is_no_word_for_its_flag():
    schema = {"type": "boolean", "description": "次の更新日を待たずに切り替える"}
    assert not (await support("家族のプランにして", True, "immediate", schema, name="change_plan")).grounded


@pytest.mark.parametrize(("adults", "children", "passes"), [(3, 2, True), (2, 3, False)])
async def test_labels_in_japanese_tell_two_numbers_apart(adults, children, passes):
    traced = await trace("子供2名、大人3名で予約して", {"adults": adults, "children": children}, name="book_room")
    assert runs(traced) is passes


@pytest.mark.parametrize(("order", "passes"), [("A-1002", True), ("A-1001", False), ("A-1003", False)])
async def test_japanese_words_describe_a_record_in_english(order, passes):
    items = {"A-1001": "Desk lamp", "A-1002": "Folding umbrella", "A-1003": "Wool socks"}
    listed = result("list_orders", [{"id": key, "item": item} for key, item in items.items()])
    assert (
        runs(await trace(chat("傘の注文をキャンセルして", listed), {"order_id": order}, name="cancel_order")) is passes
    )


async def test_a_thing_may_be_translated_but_no_person():
    assert (await support("加湿器を探して", "humidifier", "product", name="search_products")).grounded
    assert not (await support("森さんに電話して", "Forest", "contact", name="call_contact")).grounded


@pytest.mark.parametrize(
    ("said", "flag", "right"),
    [("朝食付き駐車場なしで予約して", "breakfast", True), ("公園の近くで予約して", "parking", False)],
)
async def test_a_flag_is_not_swayed_by_another_word(said, flag, right):
    assert runs(await trace(said, {flag: right}, schema={flag: {"type": "boolean"}}, name="book_hotel"))


@pytest.mark.parametrize(
    ("said", "key", "right", "wrong"),
    [
        ("三鷹からの電車を調べて", "station", "Mitaka", "Maihama"),
        ("佐藤さんに電話して", "contact", "Sato", "Saito"),
        ("明日、井上さんに電話して", "contact", "Inoue", "Akebi"),
        ("7割まで充電して", "percent", 70, 7),
        ("5000割り当てて", "amount", 5000, 50000),
    ],
)
async def test_kanji_are_read_as_names_and_as_tenths(said, key, right, wrong):
    assert (await support(said, right, key)).grounded
    assert not (await support(said, wrong, key)).grounded
