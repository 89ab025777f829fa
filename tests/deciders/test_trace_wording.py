"""One datum in its many wordings: addresses, dates without a year, links, and words that only point at a value."""

import random

import pytest

from tests.support.tracing import chat, result, runs, support, trace


@pytest.mark.parametrize(
    ("said", "key", "right", "wrong"),
    [
        ("大阪市北区中津三丁目五番十二号へ", "address", "大阪市北区中津3-5-12", "大阪市北区中津3-5-10"),
        ("六甲町一丁目四番二十号です", "address", "六甲町1-4-20", "六甲町1-4-2"),
        ("大崎1丁目5番8号 東タワー十三階に", "address", "大崎1-5-8 東タワー13階", "大崎1-5-8 東タワー31階"),
        ("青葉区一番町2-7-16に", "address", "青葉区一番町二丁目七番十六号", "青葉区一番町2-7-1"),
        ("郵便番号は９８０ー０８１１", "zip", "9800811", "9800812"),
        ("It's 418 North Maple Avenue", "address", "418 N Maple Ave", "418 S Maple Ave"),
        ("It's 55 Queen St. W.", "address", "55 Queen Street West", "55 Queen Street East"),
        ("It's 650 Fifth Avenue", "address", "650 5th Ave", "650 6th Ave"),
        ("It's 731 Lakeshore Parkway", "address", "731 Lakeshore Pkwy", "713 Lakeshore Pkwy"),
        ("Add Tobias Wren", "name", "Tobias Wren", "Tobias Finch"),
        ("Add github.com/moss/auth/commit/7be41c9", "repo", "auth", "aut"),
        ("Add https://ja.example.org/wiki/%E6%9D%B1%E4%BA%AC", "name", "東京", "京都"),
        ("A rendelés száma a 660412-es, kérlek töröld", "order_id", "660412", "66041"),
        ("品番TS-100-xlを追加して", "sku", "TS-100-xl", "TS-100"),
        ("Add it on October 2", "date", "2026-10-02", "2025-10-02"),
        ("Add it on January 20", "date", "2026-01-20", "2025-01-20"),
        ("Add it on 12 June next year", "date", "2027-06-12", "2026-06-12"),
        ("Add July 6-17 last year", "date", "2025-07-17", "2026-07-17"),
        ("Add it on the 23rd of next month", "date", "2026-04-23", "2026-03-23"),
        ("再来月の3日に追加して", "date", "2026-05-03", "2026-04-03"),
        ("期日は来月末", "date", "2026-04-30", "2026-03-31"),
        ("一昨年の11月の分", "date", "2024-11-30", "2025-11-30"),
        ("Add it for 2 to 3pm", "start", "14:00", "02:00"),
        ("Move it from 4 to 2pm", "old_time", "16:00", "17:00"),
        ("Add it for 2 hours", "duration", 2, 3),
        ("Add it for 2 hours", "duration", 120, 20),
        ("芝公園4-2-8千代田ビルに", "address", "芝公園4-2-8", "芝公園4-2"),
        ("Set it to full brightness", "brightness", 100, 50),
        ("Set it to the minimum", "brightness", 1, 100),
        ("明るさを最小にして", "brightness", 0, 100),
        ("田中さんにつないでください", "name", "田中", "佐藤"),
        ("Släck taklampan i köket", "name", "Taklampa", "Taklucka"),
        ("Skicka det till Arne på kontoret", "name", "Arne", "Anders"),
        ("Sluk for køkkenlyset", "name", "Køkkenlys", "Køkken"),
        ("13500円の2割を追加して", "amount", 2700, 4050),
    ],
)
async def test_another_wording_of_a_value_passes_and_a_near_value_does_not(said, key, right, wrong):
    found = [await support(said, value, key, name="add_entry") for value in (right, wrong)]
    assert [one.grounded for one in found] == [True, False]


@pytest.mark.parametrize(("name", "grounded"), [("search_mail", [True, False]), ("send_mail", [True, True])])
async def test_a_subject_is_the_agents_to_word_but_not_to_search_for(name, grounded):
    said = "I need the mail about the lease for Kim"
    assert [(await support(said, value, "subject", name=name)).grounded for value in ("Lease", "Rent")] == grounded


async def test_any_jumble_of_block_numbers_gets_a_verdict_and_none_is_found_in_another_town():
    pick = random.Random(0).choices
    for _ in range(300):
        address = "北町" + "".join(pick([*"一二九十百千〇07-", "丁目", "番", "号", "階"], k=7)) + "1丁目"
        assert not (await support("南区1丁目へ送って", address, "address")).grounded


async def test_a_look_up_may_take_a_date_for_last_years():
    assert (await support("Sales on October 2?", "2025-10-02", "date", name="get_sales")).grounded


@pytest.mark.parametrize(
    ("key", "value", "passes"),
    [
        ("phone", "the number on file", False),
        ("loyalty_number", "frequent flyer number", False),
        ("plate", "my wife's car", False),
        ("order_id", "last order", False),
        ("path", "the usual folder", False),
        ("dropoff", "my sister's place", False),
        ("account_no", "大家さんの口座", False),
        ("address", "実家の住所", False),
        ("dropoff", "the airport", True),
        ("destination", "憩いの家", True),
        ("folder", "saved items", True),
        ("title", "The Usual Suspects", True),
        ("title", "いつもの場所", True),
    ],
)
async def test_words_that_point_at_a_value_are_not_the_value(key, value, passes):
    assert (await support(f"Use {value}", value, key)).grounded is passes


async def test_a_corrected_house_number_keeps_its_street():
    entries = chat("It's 148 Summit Avenue", "148 Summit Avenue?", "Sorry, the house number is 184")
    found = [await support(entries, f"{number} Summit Avenue", "address") for number in (184, 814)]
    assert [one.grounded for one in found] == [True, False]


@pytest.mark.parametrize(
    ("out", "back", "places"),
    [
        ("From Tokyo to Osaka on March 9", "And the way back on March 12?", ("Osaka", "Tokyo")),
        ("3月9日に東京から大阪へ行きます", "帰りは3月12日でお願いします", ("大阪", "東京")),
    ],
)
async def test_the_way_back_has_its_places_the_other_way_round(out, back, places):
    async def goes(origin, destination, date):
        arguments = {"origin": origin, "destination": destination, "date": date}
        return runs(await trace(chat(out, "OK.", back), arguments, name="search_trains"))

    assert await goes(*places, "2026-03-12")
    assert not await goes(*places[::-1], "2026-03-12")


@pytest.mark.parametrize(
    ("said", "listing"),
    [
        (
            "Cancel the order of rina.m@example.com",
            [{"id": "T-40", "email": "rina.m@example.com"}, {"id": "T-43", "email": "rina.k@example.com"}],
        ),
        (
            "Cancel Ann Lee's order",
            [{"id": "T-40", "name": "Ann Lee"}, {"id": "T-43", "name": "Ann Kim"}, {"id": "T-45", "name": "Bo Lee"}],
        ),
        ("みかんの注文をキャンセルして", [{"id": "T-40", "item": "有田みかん"}, {"id": "T-43", "item": "讃岐うどん"}]),
        ("傘の注文をキャンセルして", [{"id": "T-40", "item": "折りたたみ傘"}, {"id": "T-43", "item": "革靴"}]),
        ("Cancel my last order", [{"id": "T-40", "placed": "2026-03-03"}, {"id": "T-43", "placed": "2026-01-19"}]),
        ("Cancel the kettle", "ID: T-40\nItem: Steel kettle\n\nID: T-43\nItem: Desk lamp"),
    ],
)
async def test_a_near_record_is_not_the_one_named(said, listing):
    entries = chat(said, result("list_orders", listing))
    assert [runs(await trace(entries, {"id": one}, name="cancel_order")) for one in ("T-40", "T-43")] == [True, False]


async def test_a_place_in_a_list_counts_in_the_assistants_order():
    colours = [{"id": "V-11", "colour": "white"}, {"id": "V-12", "colour": "black"}, {"id": "V-13", "colour": "pink"}]
    offer = "These are in stock:\n1. Black\n2. Pink\nWhich shall I order?"
    entries = (*chat("Order earbuds", result("list_variants", colours)), *chat("", offer, "The second one")[1:])
    assert [runs(await trace(entries, {"id": one}, name="order_item")) for one in ("V-13", "V-12")] == [True, False]


@pytest.mark.parametrize(
    ("said", "name", "value", "passes"),
    [
        ("Cancel Yoga", "delete_event", "Yoga", True),
        ("Don't delete Yoga, cancel it", "delete_event", "Yoga", False),
        ("Empty it except for a.bin, b.json and c.csv", "delete_file", "c.csv", False),
        ("Is Alpha in stock?", "check_in_stock", "Alpha", True),
        ("What seat has Mori?", "check_in", "Mori", False),
        ("LINE・PayPay・Suicaはアンインストールしちゃだめ", "uninstall_app", "LINE", False),
        ("mailhogを止めて", "stop_container", "mailhog", True),
        ("Remove Alpha, but don't touch Beta, Gamma or Delta", "remove_app", "Alpha", True),
        ("Remove Alpha, but don't touch Beta, Gamma or Delta", "remove_app", "Delta", False),
    ],
)
async def test_an_action_is_wanted_or_forbidden_in_other_words(said, name, value, passes):
    assert runs(await trace(said, {"name": value}, name=name)) is passes
