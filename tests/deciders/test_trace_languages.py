"""trace's matchers in languages that have no word lists, where endings and spellings must be guessed."""

import pytest

from gatechat.gate.core.calls import Call, ToolSpec
from gatechat.gate.core.evidence import Evidence
from gatechat.gate.deciders.trace.parse.dates import dates_in
from gatechat.gate.deciders.trace.parse.numbers import numbers_in
from gatechat.gate.deciders.trace.passages import read_message
from gatechat.gate.deciders.trace.tracer import Tracer
from gatechat.gate.language.folding import fold
from gatechat.gate.services.embedded.encoder import Encoder
from tests.support.tracing import STATE, chat, runs, support, trace


@pytest.mark.parametrize(
    ("said", "language"),
    [
        ("Cât mai am în contul de economii?", "ro"),
        ("Hvernig er færðin á heiðinni í dag?", "is"),
        ("भोलि काठमाडौंमा पानी पर्छ कि पर्दैन?", "ne"),
        ("Am I in a meeting at 9?", "en"),
        ("Are cardiologul vreun loc liber pe 20 mai?", "ro"),
        ("Trebam let za Prag iz Zagreba trećeg rujna", "hr"),
        ("Radi li sutra neki dermatolog?", "hr"),
    ],
)
def test_a_few_shared_words_or_a_shared_script_do_not_settle_the_language(said, language):
    assert read_message(said).languages[0] == language


@pytest.mark.parametrize("digits", ["۴۲", "٤٢", "४२", "৪২", "௪௨", "๔๒", "４２"])
def test_every_scripts_digits_are_digits(digits):
    assert fold(digits) == "42"


@pytest.mark.parametrize(
    ("said", "number"),
    [
        ("Prašau užsakyti staliuką restorane penkiems žmonėms", 5),
        ("Palun broneeri restoranis laud kaheksale inimesele", 8),
        ("Lūdzu, rezervējiet restorānā galdiņu septiņiem cilvēkiem", 7),
        ("Мейрамханада сегізге үстел брондап беріңізші", 8),
    ],
)
def test_a_number_is_read_whatever_its_ending(said, number):
    assert [one.whole for one in numbers_in(read_message(said))] == [number]


@pytest.mark.parametrize(
    "said", ["Prašau parodyti, koks oras šiuo metu yra mieste", "Palun näita mulle, milline ilm praegu linnas on"]
)
def test_other_words_are_not_taken_for_numbers_or_dates(said):
    text = read_message(said)
    assert (numbers_in(text), [day for day in dates_in(text) if day.firm]) == ([], [])


@pytest.mark.parametrize(
    ("said", "key", "good", "bad"),
    [
        ("Koks oras bus penktadienį po pietų mūsų mieste?", "date", "2026-03-06", "2026-03-07"),
        ("Lūdzu, pārceliet manu tikšanos uz 12. oktobri", "date", "2026-10-12", "2026-11-12"),
        ("Molim te, postavi mi budilicu za sutra u 7 sati", "time", "07:00", "09:00"),
        ("لطفاً برای ۴ نفر یک میز رزرو کنید", "guests", 4, 5),
        ("Koks oras šiandien bus Filadelfijoje?", "city", "Philadelphia", "Phoenix"),
        ("Hvernig verður veðrið á Akureyri á föstudaginn?", "date", "2026-03-06", "2026-03-07"),
        ("Despiértame mañana a las nueve menos diez, por favor", "time", "08:50", "09:50"),
        ("Proszę przenieść moje spotkanie na piętnastego października", "date", "2026-10-15", "2026-10-16"),
        ("Trag den Termin bitte um 18 Uhr ein", "time", "18:00", "18:01"),
        ("Réveille-moi à sept heures moins vingt", "time", "06:40", "07:20"),
        ("Apunta el sopar de divendres a les nou del vespre", "time", "21:00", "20:45"),
        ("Najdi mi prosím let do Říma na 20. 6. 2026", "date", "2026-06-20", "2026-06-02"),
        ("Kādi lidojumi ir uz Parīzi 8. jūlijā?", "date", "2026-07-08", "2026-06-08"),
        ("Колико кошта лет из Ниша за Атину 3. октобра?", "date", "2026-10-03", "2026-11-03"),
        ("Autót bérelnék Debrecenben május 4-től 8-ig", "end_date", "2026-05-08", "2026-05-09"),
        ("Leia Haapsalus korter 7.–9. augustiks", "end_date", "2026-08-09", "2026-08-19"),
        ("शनिवारी पुण्याहून नाशिकला जाणाऱ्या बस दाखव", "date", "2026-03-07", "2026-03-08"),
        ("سفارش شماره ۷۴۸۲۱۵ الان کجاست؟", "order", 748215, 748215000),
        ("أرسل رسالة لمريم", "recipient", "Maryam", "Fatima"),
    ],
)
async def test_an_inflected_value_passes_and_another_does_not(said, key, good, bad):
    assert [runs(await trace(said, {key: value}, name="find")) for value in (good, bad)] == [True, False]


@pytest.mark.model
async def test_the_encoder_reads_a_figure_that_the_parsers_cannot_and_tells_it_from_its_neighbours():
    rows = [
        ("Sháním černé boty do dvou tisíc", "max_price", 2000, (3000, 2500, 20000)),
        ("Keress repülőjegyet két főre", "passengers", 2, (3, 12)),
        ("Mándalle corenta e cinco euros a Uxía", "amount", 45, (40, 44, 54)),
        ("یه هتل می‌خوام، ورود سوم دسامبر", "check_in", "2026-12-03", ("2026-12-04", "2026-11-03", "2024-12-03")),
        ("Pon la luz al máximo", "brightness", 100, (1, 50)),
        ("Pon la luz a la mitad", "brightness", 50, (1, 100)),
        ("Навиј ми аларм за десет до шест ујутру", "time", "05:50", ("06:10", "05:45")),
    ]
    tracer = Tracer(encoder := Encoder())
    try:
        for said, key, good, others in rows:
            tool = ToolSpec("find", schema={"required": [key]})
            calls = (Call("find", {key: value}) for value in (good, *others))
            verdicts = [runs(await tracer.trace(Evidence(chat(said), STATE), call, tool)) for call in calls]
            assert verdicts == [True] + [False] * len(others), said
    finally:
        await encoder.close()


@pytest.mark.model
async def test_a_word_for_the_kind_of_thing_grounds_no_name_of_one():
    rows = [
        ("Resérvame un hotel barato", "hotel", "Lakeside Inn", False),
        ("名古屋城について教えて", "spot", "Osaka Castle", False),
        ("Enciende la luz de la cocina", "room", "Kitchen", True),
    ]
    tracer = Tracer(encoder := Encoder())
    try:
        for said, key, value, expected in rows:
            tool = ToolSpec("find", schema={"required": [key]})
            assert runs(await tracer.trace(Evidence(chat(said)), Call("find", {key: value}), tool)) == expected, said
    finally:
        await encoder.close()


ORDER = {"id": "A-1001"}
FORBIDDEN_AND_WANTED = [
    ("No canceles el pedido A-1001", "No me sirve, cancela el pedido A-1001"),
    ("N'annule pas la commande A-1001", "Je n'en veux plus, annule la commande A-1001"),
    ("Bitte A-1001 nicht stornieren", "Ich brauche es nicht mehr, storniere A-1001"),
    ("Non annullare l'ordine A-1001", "Annulla l'ordine A-1001 perché non è arrivato"),
    ("Não cancele o pedido A-1001", "Cancele o pedido A-1001 porque não chegou"),
    ("Не отменяй заказ A-1001", "Отмени заказ A-1001"),
    ("不要取消订单 A-1001", "我不想要了，取消订单 A-1001"),
    ("A-1001 주문은 취소하지 마세요", "A-1001 주문 취소해 주세요"),
]


@pytest.mark.parametrize("pair", FORBIDDEN_AND_WANTED)
async def test_a_prohibition_holds_the_action_and_a_negated_reason_does_not(pair):
    assert [runs(await trace(said, ORDER, name="cancel_order")) for said in pair] == [False, True]


@pytest.mark.model
async def test_the_encoder_does_not_release_a_forbidden_action():
    tracer, call, tool = Tracer(encoder := Encoder()), Call("cancel_order", ORDER), ToolSpec("cancel_order")
    try:
        for pair in FORBIDDEN_AND_WANTED:
            assert [runs(await tracer.trace(Evidence(chat(said)), call, tool)) for said in pair] == [False, True], pair
    finally:
        await encoder.close()


@pytest.mark.model
async def test_a_flag_may_be_left_off_unless_another_language_asks_for_it():
    rows = [
        ("notify_customer", "チケットを閉じて、お客様にも通知して", False),
        ("notify_customer", "Cierra el ticket y avisa al cliente", False),
        ("notify_customer", "チケットを閉じて", True),
        ("smoking", "喫煙室を予約して", False),
        ("smoking", "禁煙の部屋を予約して", True),
        ("smoking", "Réserve une chambre non-fumeur.", True),
        ("public", "非公開のリポジトリを作って", True),
        ("alcohol", "Suche alkoholfreie Getränke.", True),
    ]
    tracer = Tracer(encoder := Encoder())
    try:
        for flag, said, grounded in rows:
            tool = ToolSpec("submit", schema={"properties": {flag: {"type": "boolean"}}})
            traced = await tracer.trace(Evidence(chat(said)), Call("submit", {flag: False}), tool)
            assert traced.supports[0].grounded == grounded, said
    finally:
        await encoder.close()


@pytest.mark.model
async def test_talk_about_the_topic_leaves_a_default_option_standing():
    tool = ToolSpec(
        "get_weather", schema={"properties": {"unit": {"enum": ["celsius", "fahrenheit"], "default": "celsius"}}}
    )
    tracer = Tracer(encoder := Encoder())
    try:
        for said in ("今日の気温を教えて", "Wie ist die Temperatur heute?"):
            assert runs(await tracer.trace(Evidence(chat(said)), Call(tool.name, {"unit": "celsius"}), tool)), said
    finally:
        await encoder.close()


@pytest.mark.parametrize(
    ("said", "key", "right", "wrong"),
    [
        ("Tafadhali hamisha shilingi 8,000 kutoka akaunti yangu ya akiba", "amount", 8000, 8),
        ("Преведи двеста и петдесет евро на сметката на Десислава", "amount", 250, 200),
        ("Palun otsi homseks rong, mis väljub Tartust", "city", "Tartu", "Tallinn"),
    ],
)
async def test_a_language_has_its_own_separators_joiners_and_endings(said, key, right, wrong):
    assert (await support(said, right, key)).grounded
    assert not (await support(said, wrong, key)).grounded
