"""What the bundled models' cards say of where they came from."""

from motamot_export.checkpoint import Provenance

LICENCE = "CC BY 4.0. Some of the text that it learnt from states no licence: its card says which."
ACCURATE_LICENCE = LICENCE + " Its transformer is XLM-RoBERTa-large (MIT), with our adapters."
SOURCES = (
    "Its labels follow the guide in docs/labels.md. Most of them were given by a language model: "
    "to real posts from the sources below, and to posts that it wrote. It also wrote the lists of "
    "emoji and names, and marked which of those sources' words are names, or take a side. The "
    "bundle stores no outside word list and no post.",
    "Sources under MIT, Apache-2.0 or Creative Commons Attribution. Bengali: Romim et al. 2022; "
    "Rahman and Dey 2018; Biswas and Hasan 2025 (stated second-hand). Romanised Bengali: "
    "BnSentMix (Alam et al. 2024); BanglaTLit (Fahim et al. 2024). English: SemEval 2013-2017 "
    "task 4 (Rosenthal et al.; stated second-hand); Tweet Sentiment Extraction (Figure Eight "
    "2020; stated second-hand); DynaSent (Potts et al. 2021); Hutto and Gilbert 2014.",
    "**Sources that state no licence.** Bengali comments: Rahman and Seddiqui 2019, Islam et al. "
    "2022, Ashik et al. 2019, Belal et al. 2023, Das et al. 2021, Hossen et al. 2025, and two "
    "student collections. Headlines of Bangladeshi newspapers, 2025-26. A Bangladeshi shop's "
    "reviews, and comments on phones. Sentiment140 (Go et al. 2009).",
    "English posts of which some are under CC BY 4.0, MIT or Apache-2.0 and **others state no "
    "licence**: Barbieri et al. 2018, GoEmotions, Davidson et al. 2017, iSarcasmEval, SenWave, "
    "EmoEvent, StockEmotions, financial tweets, and tweets of 2020-22.",
    "Used only to learn which languages to decline: UMSAB (Barbieri et al. 2022), Common Voice, "
    "AfriSenti, IndoNLU and SentiMix. Some are under CC0, CC BY 4.0 or Apache-2.0, and **the rest "
    "state no licence**.",
    "The CNN's word vectors start from those of FacebookAI/xlm-roberta-large (MIT).",
    "`make model DATA=FOLDER` rebuilds it, and docs/accuracy.md has its scores.",
)
TRANSFORMER = (
    "It is the default model, with a second opinion on the posts that the CNN is unsure of. That "
    "comes from FacebookAI/xlm-roberta-large (MIT), with low-rank adapters.",
    "The adapters also learnt labels toward a mention, from SemEval 2015-16, MAMS (Jiang et al. "
    "2019; Apache-2.0) and Dong et al. 2014, **which states no licence**.",
)
PROVENANCE = Provenance(name="default", licence=LICENCE, notes=SOURCES)
ACCURATE_CARD = "## How it was made\n\n" + "\n".join(
    f"- {note}" for note in (*TRANSFORMER, *SOURCES)
)
