"""The words that negate, contrast and concede. A bundle keeps its own list of them."""

from typing import Literal, get_args

Negation = Literal["none", "sentence", "clause"]

Role = Literal[
    "plain",  # a phrase whose words lose their own roles: "not only"
    "negates_next",
    "negates_previous",
    "reason",  # only stops a negation, as all below do too
    "contrast",
    "contrast_or_adverb",  # "yet": no contrast in a negated clause or at the end of one
    "concedes_next",
    "concedes_previous",
]
ROLES: tuple[Role, ...] = get_args(Role)
NEGATES_NEXT: Role = "negates_next"

_AUXILIARIES = "ai are ca could did do does had has have is must need should was were wo would"
_ENGLISH = "not no never cannot nothing nobody none neither nor without hardly barely"
_BENGALI = "না নাহ নি নাই নেই নয় নই নও নন নহে নারে নাতো"
_ROMANISED = "na naa nah nai nei noy nay ni"
_ROMANISED_VERBS = (
    "hoy hobe lage jay jai pari pare pai kore kori ase ashe chai thake dey bujhi chole"
)

# Bengali joins its negation to the verb. An ending alone would take পানি and ঘটনা for negations,
# so the verbs are conjugated here, and only whole words match.
_STEMS = (
    "কর পার লাগ দেখ বল বুঝ বোঝ জান মান চল থাক আস রাখ পড় শুন শোন ভাব বাস কিন লিখ উঠ ওঠ ধর ছাড় "
    "মিল জম খেল চিন ফির টিক ভুল পাচ্ছ হচ্ছ যাচ্ছ দিচ্ছ চাচ্ছ"
)
_ENDINGS = "ি ে েন ো িস ব বো বে বেন ছি ছে ছেন তেছে তেছি ল লো লাম লেন তো তাম"
_VOWEL_VERBS = (
    "হয় হই হও হবে হবো হল হলো হতো হলাম যায় যাই যাবে যাবো যাব যাবেন গেল গেলো পায় পাই পাবে পাবো "
    "পাব পাবেন পেলাম চায় চাই চান দেয় দেই দেন দিবে দেবে দিবেন দেবেন দিল দিলো নেয় নিবেন নেবেন খায় "
    "খাই খাবেন ছিল ছিলো ছিলাম ভাল ভালো উচিত ঠিক"
)
_LOOK_ALIKES = {"করোনা", "করবনি"}
_NOT = "n't nt"

_MORE_STEMS = "খুল ঢুক কাট নাম বস ঘট শিখ মিট বাড় কম পৌঁছ পৌছ খাচ্ছ নিচ্ছ"
_MORE_ENDINGS = "ছিল ছিলো ছিলাম ছো ছ তেছেন তেসে তেসি সে সি বা লা লে তে বি"
_VOWEL_STEMS = "হ পে গে দি নি খে এ চাই হই পাই"
_MORE_VOWEL_VERBS = (
    "হয়ে হইল হইলো হইছে হইতেছে হতেছে হচ্ছে হোক হন হব হত যান যাও যেত যেতো যাইতেছে পান পাও পেল পেলো "
    "পাইলাম পাইতেছি দাও দিব দিবো দেব দেবো দিলাম দিলেন দিয়েন দিতেছে নেই নেন নিব নিবো নিবে নেব নেবো "
    "নিলাম নিয়েন খাব খাবো এল এলো আসলো মেলে মেটে খোলে ঢোকে কেনে পৌঁছায় পৌছায় দেখায় মানায় ভাল্লাগে "
    "ভালোলাগে সম্ভব পছন্দ"
)
_ROMANISED_STEMS = "kor par lag dekh bol bujh buj jan chol col thak as ash rakh kin mil khul dhuk"
_ROMANISED_ENDINGS = (
    "e i en bo be ben lo lam che chi ce ci se si teche techi tece teci tese tesi chilo"
)
_MORE_ROMANISED_VERBS = (
    "hoi hoe holo hoilo hocche hoche hosse hoccha hotese hoitese jae jabe jabo jacche jache jasse "
    "gelo pay pabo paben pelam pailam pacchi pachi passi cai chay dei dai day den dibe diben dilo "
    "dicche disse ney niben nibo chilo cilo silo valo bhalo vlo vallage thik"
)
# Words and names that the endings above spell by chance.
_MORE_LOOK_ALIKES = {
    *_LOOK_ALIKES,
    "milena",
    "colina",
    "daina",
    "dayna",
    "পাওনা",
    "সম্ভবনা",
    "হোকনা",
    "আসলেও",
}


def roles() -> dict[str, str]:
    """The list of every bundle that has none of its own, which must never change."""
    verbs = [*_join(_STEMS, _ENDINGS).split(), *_VOWEL_VERBS.split()]
    joined = {*_join(" ".join(verbs), "না নি নাই").split()} - _LOOK_ALIKES
    return _by_word(
        negates_next=f"{_ENGLISH} {_join(_AUXILIARIES, _NOT)}",
        negates_previous=" ".join(
            [_BENGALI, _ROMANISED, *sorted(joined), _join(_ROMANISED_VERBS, "na ni nai")]
        ),
        reason="because কারণ কারন",
        contrast="but however কিন্তু তবে তবুও kintu tobe",
        concedes_next="though although",
    )


def full_roles() -> dict[str, str]:
    """The list for a new model: more spellings and verbs, concessives, and set phrases."""
    stems = f"{_STEMS} {_MORE_STEMS}"
    verbs = f"{_join(stems, f'{_ENDINGS} {_MORE_ENDINGS}')} {_VOWEL_VERBS} {_MORE_VOWEL_VERBS}"
    romanised = f"{_join(_ROMANISED_STEMS, _ROMANISED_ENDINGS)} {_MORE_ROMANISED_VERBS}"
    negated = f"{_join(verbs, 'না নি নাই')} {_join(f'{romanised} {_ROMANISED_VERBS}', 'na ni nai')}"
    listed = roles() | _by_word(
        negates_next="scarcely rarely seldom nowhere noone didn doesn isn wasn dnt didint doesent "
        "dosent dosen't shan't mightn't নো নট",
        negates_previous=f"{negated} নাহি নেহি নাইতো নেইতো নাগো ননা nahi nehi nae nhi noi "
        "naai nare naito",
        reason="coz cuz bcz bcoz কেননা যেহেতু karon karone jehetu kenona",
        contrast="nevertheless nonetheless whereas অথচ তবু তথাপি কিন্ত কিনতু কিন্তূ কীন্তু বাট বরং "
        "তারপরও তারপরেও অন্যদিকে kinto kinty kentu kento kntu kintuu kinthu tobu tobuo tobuw "
        "othocho othoco othoch athacha borong tarporo tarporeo",
        contrast_or_adverb="yet",
        concedes_next="tho altho albeit despite inspite যদিও jodio jodiyo jodiw zodio",
        concedes_previous=f"{_join(f'{stems} {_VOWEL_STEMS}', 'লেও')} সত্ত্বেও সত্বেও স্বত্ত্বেও স্বত্বেও "
        f"সত্তেও {_join(f'{_ROMANISED_STEMS} ho pe ge di ni', 'leo lew leu')} sotteo sotweo shotteo",
    )
    phrases = {
        "plain": "not only,not just,no wonder,yet again,yet another,yet to,nothing but,cannot but,"
        "as though,কি না,তা না হলে,ki na",
        "negates_next": "not yet",
        "contrast": "on the other hand,even so,তা সত্ত্বেও,তার পরও,তার পরেও,tar poro,tar poreo",
        "concedes_next": "even though,even if,in spite of",
    }
    listed |= {phrase: role for role, group in phrases.items() for phrase in group.split(",")}
    return {word: role for word, role in listed.items() if word not in _MORE_LOOK_ALIKES}


def _join(stems: str, endings: str) -> str:
    return " ".join(stem + ending for stem in stems.split() for ending in endings.split())


def _by_word(**words: str) -> dict[str, str]:
    return {word: role for role, listed in words.items() for word in listed.split()}
