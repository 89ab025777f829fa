"""A name that the user writes by its sound, in another script than the call's."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatechat.gate.deciders.trace.text.sounds import in_latin, may_pronounce
from tests.support.tracing import support


@pytest.mark.parametrize(
    ("said", "right", "wrong"),
    [
        ("ネットフリックスの料金は？", "Netflix", "Netgear"),
        ("サムスンの最新ニュースは？", "Samsung", "Siemens"),
        ("ジャービスの状態を見せて", "Jarvis", "Travis"),
        ("ワンダーウォールの歌詞を出して", "Wonderwall", "Wonderland"),
        ("シューベルトの曲を探して", "Schubert", "Schumann"),
        ("マリオさんの予定は？", "Mario", "Maria"),
        ("サトウさんの予定は？", "Sato", "Saito"),
        ("블룸 코너 영업시간 알려줘", "Bloom Corner", "Broad Corner"),
        ("Найди отзывы о Лейксайд", "Lakeside", "Lakeview"),
    ],
)
async def test_a_name_is_found_by_its_sound_and_a_similar_one_is_not(said, right, wrong):
    found = await support(said, right, "name")
    assert (found.grounded, found.note) == (True, "in another script")
    assert not (await support(said, wrong, "name")).grounded


@pytest.mark.parametrize(("kana", "latin"), [("ティッシュ", "tishyu"), ("ほっかいどう", "hokaidou"), ("ファ", "fa")])
def test_a_small_kana_is_no_syllable_of_its_own(kana, latin):
    assert in_latin(kana) == latin


@given(st.lists(st.sampled_from(["カ", "キ", "ク", "タ", "テ", "ト", "ナ", "ミ", "モ", "ロ"]), min_size=2, max_size=8))
def test_a_word_sounds_like_its_own_romanisation_and_not_like_a_longer_one(syllables):
    word = "".join(syllables)
    assert may_pronounce(word, in_latin(word))
    assert not may_pronounce(word, in_latin(word) + "bak")


@pytest.mark.parametrize(
    ("said", "right", "wrong"),
    [
        ("上野公園の地図を見せて", "Ueno Park", "Yoyogi Park"),
        ("帝国ホテルの空きを調べて", "Imperial Hotel", "Palace Hotel"),
        ("鹿島アントラーズの結果は？", "Kashima Antlers", "Kashima Eagles"),
        ("東京タワーについて教えて", "Tokyo Tower", "Kyoto Tower"),
        ("京都美術館について教えて", "Kyoto Museum", "Tokyo Museum"),
    ],
)
async def test_a_japanese_name_may_be_partly_read_out_and_partly_translated(said, right, wrong):
    assert [(await support(said, value, "spot")).grounded for value in (right, wrong)] == [True, False]


async def test_no_name_begins_in_the_middle_of_a_place():
    assert not (await support("東京都美術館について教えて", "Kyoto Museum", "spot")).grounded
