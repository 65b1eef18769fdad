"""The small words that say how the names in a post stand to each other and to its opinions."""

import functools
from itertools import count, islice
from typing import Annotated

import numpy as np

from motamot.text import negation
from motamot.text.arrays import Indexes, Records, record
from motamot.text.native import entry
from motamot.text.phrases import Hits, PhraseTable, find_phrases, index_phrases
from motamot.text.tokeniser import Tokeniser, Tokens

# What is noted of a token. `cues` holds any of the bits below; the rest is filled in for names.
NOTE = record(cues=np.int64, subject=np.int32, excerpt=np.int32, relation=np.uint8)
Notes = Annotated[Records, NOTE]

_BITS = (1 << bit for bit in count())
# A subject's first token; a later one; a name that only the model lists.
SUBJECT, INSIDE_NAME, OTHER_NAME = islice(_BITS, 3)
ENGLISH, ROMANISED = islice(_BITS, 2)
NEGATION, CONTRAST, CONCEDED, AND, CONJUNCTION = islice(_BITS, 5)
CASE, IN, PREPOSITION, DETERMINER, VERB, FILLER, ALSO, BOTH, THANKS = islice(_BITS, 9)
# These come before the name that something is compared with, and these after it.
THAN, AS, FROM, OVER, BEATS, LOSES_TO = islice(_BITS, 6)
THAN_AFTER, AS_AFTER, FROM_AFTER, LEFT_AFTER = islice(_BITS, 4)
PREFERS, SWITCHES, GRADED, LESS, UNTRIED, BY, LIKER = islice(_BITS, 7)

# Phrases are joined by underscores.
_WORDS = {
    ENGLISH: "the is are was were and of with for that this it you have has be my i in on at we "
    "they he she his her an not",
    ROMANISED: "ami amar apnar apni ki keno na nai ache ase valo bhalo onek khub ta er te theke "
    "kore korte hoy ekta vai bhai ar aj ajke taka kintu",
    CONTRAST: "at_least by_contrast in_contrast meanwhile এদিকে ওদিকে সেখানে edike odike sekhane",
    AND: "and or nor n vs plus as_well_as আর ও এবং বা কিংবা অথবা নাকি না হোক ar r o ebong ba "
    "kingba othoba naki na hok",
    CONJUNCTION: "and or while when whenever so because since after before until then if where "
    "what আর এবং তাই যখন যেখানে তখন যে গিয়ে কারণ ar ebong tai jokhon jekhane tokhon je giye karon",
    CASE: "s er r ke re ta erta এর র কে রে টা এরটা e te ei tei a এ তে এই য়",
    IN: "e te ei tei a diye dia এ তে য় দিয়ে theke থেকে হতে",
    PREPOSITION: "with on in at via by through from to for of using use used into about near",
    DETERMINER: "the a an my our your their his her this that old new any anything",
    VERB: "is are was were has have had does do did can will would keeps kept just still never "
    "always isn't wasn't doesn't didn't won't can't hasn't",
    FILLER: "so much really very as well it one either neither both though however goes at all "
    "তো to কিন্তু তেমন মোটেও একদম temon ekdom niye niyeo নিয়ে নিয়েও",
    ALSO: "too also same ditto likewise neither nor either so_is so_does as_well "
    "ও একই তাই সেম নিয়েও o eki tai niyeo",
    BOTH: "between both neither equally either_of দুটোই দুটাই দুইটাই "
    "দুইটারই দুটোরই দুটোর দুটোতেই দুটিই দুজনই দুজনেই "
    "উভয় উভয়ই উভয়েই কোনোটাই কোনটাই কোনোটাতেই কেউই সমান duitai dutoi dutai dutor duitar duitari "
    "duitatei dutotei dujon dujonei duijon konotai konotatei soman shoman",
    THANKS: "thanks thank thx congrats congratulations well_done good_job great_job ধন্যবাদ সাবাস "
    "বাহ dhonnobad",
    THAN: "than unlike compared_to compared_with instead_of rather_than next_to in_place_of "
    "ditched ditching dumped dumping gave_up_on step_up_from more_than_i_can_say_for "
    "can't_say_the_same_of can't_say_the_same_for can't_say_the_same_about",
    AS: "as like no_better_than a_patch_on close_to nowhere_near",
    FROM: "from left leaving quit replaced",
    OVER: "over to",
    BEATS: "beats beat beaten outshines outperforms outclasses outlasts outlasted trumps crushes "
    "destroys smokes blow blows ahead_of superior_to wins_over",
    LOSES_TO: "loses_to lost_to behind inferior_to learn_from no_match_for "
    "can't_match can't_compete_with",
    THAN_AFTER: "চেয়ে চেয়েও চাইতে চাইতেও থেকেও তুলনায় অপেক্ষা বদলে পরিবর্তে সামনে cheye cheyeo ceye "
    "chaite caite cheya chaye thekeo tulonay tulonai bodole poriborte samne",
    AS_AFTER: "মতো মত মতন মতোই মতই moto motoi moton mto সমান soman "
    "ধারে_কাছে ধারে_কাছেও ধারেকাছেও dhare_kache dhare_kacheo",
    FROM_AFTER: "থেকে theke thke thaka teke",
    LEFT_AFTER: "ছেড়ে ছাইড়া বাদ_দিয়ে ফেলে chere chaira sere bad_diye baad_diye",
    PREFERS: "prefer prefers preferred rather pick choose chose take recommend",
    SWITCHES: "switched switching switch moved moving ported migrated changed upgraded came_back "
    "left leaving quit replaced এসে শিফট eshe ese shift",
    GRADED: "better worse best fast slow ভালো ভাল খারাপ বাজে বেশি কম সস্তা দ্রুত সহজ উন্নত এগিয়ে পিছিয়ে "
    "বেটার ফাস্ট স্লো গুণ অনেক সেরা valo bhalo vlo kharap baje beshi besi kom sosta druto sohoj "
    "egiye gun onek sera",
    LESS: "less fewer",
    LIKER: "i we they you people really don't didn't do also still and",
    BY: "diye dia দিয়ে মাধ্যমে maddhome",
    UNTRIED: "haven't_tried haven't_used never_tried never_used not_tried don't_use no_idea_about "
    "don't_know_about not_sure_about can't_speak_for জানি_না জানিনা ব্যবহার_করি_না ব্যবহার_করিনি ইউজ_করি_না "
    "চালাইনি চালাই_না jani_na janina use_kori_na use_kori_nai use_korini chalai_nai chalai_na",
}
_BY_ROLE = {
    "negates_next": NEGATION,
    "negates_previous": NEGATION,
    "contrast": CONTRAST,
    "contrast_or_adverb": CONTRAST,
    "concedes_next": CONTRAST,
    "concedes_previous": CONCEDED,
}


def note_cues(tokens: Tokens, posts: Indexes) -> Notes:
    """A note for each token of the batch, with the cues of these posts."""
    table, by_row = _cues()
    notes = np.zeros(len(tokens.rows), NOTE)
    _note(find_phrases(table, tokens, posts), by_row, notes)
    return notes


@functools.cache
def _cues() -> tuple[PhraseTable, Indexes]:
    listed = [(w.replace("_", " "), cue) for cue, words in _WORDS.items() for w in words.split()]
    roles = negation.full_roles().items()
    listed += [(word, _BY_ROLE[role]) for word, role in roles if role in _BY_ROLE]
    phrases, cues = zip(*listed, strict=True)
    table, rows, _ = index_phrases(Tokeniser(), phrases)
    by_row = np.zeros(len(phrases) + 1, np.intp)
    np.bitwise_or.at(by_row, rows, cues)
    return table, by_row


@entry
def _note(hits: Hits, by_row: Indexes, notes: Notes) -> int:
    for number in range(len(hits)):
        hit = hits[number]
        for at in range(hit.first, hit.last + 1):
            notes[at].cues |= by_row[hit.row]
    return 0
