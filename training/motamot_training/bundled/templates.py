"""Model-written, model-labelled posts: plain words in plain frames, with and without negation.

Corpora hold few such posts, and their teachers often miss the turn in "not bad".
"""

from typing import NamedTuple

from motamot.model.predictions import Label
from motamot_training.data.dataset import LabelledPosts


class _Template(NamedTuple):
    positive: str
    negative: str
    neutral: str
    plain: tuple[str, ...]
    negated: tuple[str, ...]


_TEMPLATES = (
    _Template(
        "good great nice happy excellent wonderful amazing awesome beautiful fantastic lovely fun "
        "perfect pleasant helpful useful impressive satisfied pleased glad tasty delicious "
        "comfortable reliable friendly brilliant cool enjoyable interesting exciting honest kind",
        "bad terrible awful horrible sad angry ugly boring useless disappointing disappointed poor "
        "stupid annoying rude unhappy dirty painful disgusting broken upset nasty pathetic wrong "
        "dreadful miserable lousy slow overpriced unfair",
        "here there today tomorrow blue round upstairs outside scheduled listed online indoors",
        ("it is {}", "that was {}", "so {}", "they are {}.", "very {}!"),
        ("it is not {}", "that wasn't {}", "not very {}", "they aren't {}.", "not {} at all"),
    ),
    _Template(
        "like love enjoy recommend trust appreciate admire",
        "hate dislike regret despise",
        "see carry read measure",
        ("i {} it", "we {} them", "i really {} that one"),
        ("i don't {} it", "we do not {} them", "i didn't {} that one"),
    ),
    _Template(
        "ভালো ভাল সুন্দর চমৎকার দারুণ দারুন অসাধারণ সুস্বাদু মজার উপকারী আরামদায়ক সেরা চমত্কার "
        "পছন্দের খুশি সুখী সন্তুষ্ট সৎ সফল নিরাপদ প্রশংসনীয় সন্তোষজনক মানসম্মত উন্নত আনন্দের ভদ্র",
        "খারাপ বাজে জঘন্য ফালতু মন্দ বিরক্তিকর হতাশাজনক নোংরা পচা ভুয়া বিশ্রী দুঃখজনক ক্ষতিকর "
        "অসহ্য হতাশ বিরক্ত দুঃখী অসৎ ব্যর্থ লজ্জাজনক ভয়ংকর নিকৃষ্ট অভদ্র কষ্টের",
        "এখানে সেখানে আজ আগামীকাল নীল গোল উপরে বাইরে ঘরে টেবিলে সোমবার কাঠের",
        ("এটা {}", "খুব {}", "জিনিসটা {} ছিল", "ওরা {}।", "অনেক {} লাগলো"),
        ("এটা {} না", "তেমন {} নয়", "জিনিসটা {} ছিল না", "ওরা {} না।", "মোটেও {} লাগেনি", "{} হয়নি"),
    ),
    _Template(
        "পছন্দ আনন্দ লাভ উপকার উন্নতি শান্তি",
        "ক্ষতি কষ্ট সমস্যা অসুবিধা ঝামেলা ভুল",
        "বৃষ্টি কথা দেখা শুরু",
        ("{} হয়েছে", "আমার খুব {} হলো", "এতে {} হবে"),
        ("{} হয়নি", "আমার কোনো {} হলো না", "এতে {} হবে না"),
    ),
    _Template(
        "valo bhalo vlo sundor darun osadharon chomotkar moja khushi sera",
        "kharap baje faltu joghonno pocha birokto vua nongra bisri",
        "ekhane okhane aj nil baire ghore",
        ("eta {}", "khub {}", "jinis ta {} chilo", "onek {} laglo"),
        ("eta {} na", "temon {} noy", "jinis ta {} chilo na", "motei {} lage nai"),
    ),
)


def templated() -> LabelledPosts:
    texts: list[str] = []
    labels: list[Label] = []
    for template in _TEMPLATES:
        sides: tuple[tuple[str, Label, Label], ...] = (
            (template.positive, "positive", "negative"),
            (template.negative, "negative", "positive"),
            (template.neutral, "neutral", "neutral"),
        )
        for words, label, turned in sides:
            for frames, outcome in ((template.plain, label), (template.negated, turned)):
                made = [frame.format(word) for word in words.split() for frame in frames]
                texts += made
                labels += [outcome] * len(made)
    return LabelledPosts(texts, labels)
