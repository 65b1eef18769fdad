from pathlib import Path

import pytest

from motamot.errors import SettingsError
from motamot.subjects.mentions import Subjects

EXAMPLE = Subjects.load(Path(__file__).parents[2] / "examples/subjects.toml")
ALIASES = {
    "Robi": ["রবি"],
    "Grameenphone": ["গ্রামীণফোন", "গ্রামীণ ফোন", "GP", "@gphelp"],
    "Dhaka Metro": ["ঢাকা মেট্রো"],
    "Power": ["বিদ্যুৎ"],
    "Dhaka": ["ঢাকা"],
    "bKash": [],
    "Daraz": [],
    "Foodpanda": [],
    "Wise": [],
}


@pytest.fixture(scope="module")
def subjects():
    return Subjects(ALIASES)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("রবির নেট খারাপ", ("Robi",)),
        ("রবিকে বলুন।রবিতেও পাই", ("Robi",)),
        ("রবিবার দেখা হবে", ()),
        ("গ্রামীণফোনের অফার", ("Grameenphone",)),
        ("গ্রামীণ ফোনেই আছি", ("Grameenphone",)),
        ("গ্রামীণ মানুষের ফোন", ()),
        ("বিদ্যুতের দাম", ("Power",)),
        ("ঢাকা\u09df আছি", ("Dhaka",)),
        ("ঢাকা\u09af\u09bc আছি", ("Dhaka",)),
        ("ঢাকা মেট্রোর ভাড়া", ("Dhaka Metro", "Dhaka")),
        ("GP-এর চেয়ে ROBI’s plan", ("Robi", "Grameenphone")),
        ("#robi and @GPhelp", ("Robi", "Grameenphone")),
        ("a robin with gps", ()),
        ("see https://example.org/robi", ()),
        ("robir net slow, gpte valo", ("Robi", "Grameenphone")),
        ("bkasher app, Daraze order", ("bKash", "Daraz")),
        ("the Darazer box is torn", ("Daraz",)),
        ("older and wiser", ()),
        ("#DarazBD #darazbd", ("Daraz",)),
        ("@bKashLimited", ("bKash",)),
        ("@bkashlimited", ("bKash",)),
        ("MyGP down", ("Grameenphone",)),
        ("DarazMall #FoodPanda", ("Daraz", "Foodpanda")),
        ("#dhakametro", ("Dhaka Metro",)),
        ("#RobinHood Robinson GPS", ()),
        ("help@bkash.com robi@example.org robi.help@example.org HELP@DARAZ.COM", ()),
        ("Www.Daraz.com facebook.com/bkash daraz.com.bd/item", ()),
        ("daraz.com.bd is slow", ("Daraz",)),
        ("thanks@bKash Robi/GP", ("Robi", "Grameenphone", "bKash")),
        ("", ()),
    ],
)
def test_a_subject_is_found_by_whole_words_with_their_endings(subjects, text, names):
    assert subjects.find([text]) == [names]


def test_a_phrase_does_not_run_from_one_post_into_the_next(subjects):
    assert subjects.find(["গ্রামীণ", "ফোন", "robi"]) == [(), (), ("Robi",)]
    assert subjects.find([]) == []


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("s.json", '{"Robi": ["রবি", "Axiata"], "Teletalk": []}'),
        ("s.toml", 'Robi = ["রবি", "Axiata"]\nTeletalk = "Teletalk"'),
        ("s.csv", "\ufeffName,Aliases\r\nRobi,রবি, Axiata\r\n\r\nTeletalk,,\r\n"),
        ("s.csv", 'name,aliases\nRobi,"রবি; Axiata"\nTeletalk,\n'),
        ("s.CSV", "Robi;রবি\nRobi;Axiata\nTeletalk"),
    ],
)
def test_subjects_load_from_the_usual_formats(tmp_path, name, content):
    (tmp_path / name).write_text(content, "utf-8")
    found = Subjects.load(tmp_path / name).find(["রবির", "axiata", "teletalk", "name aliases"])
    assert found == [("Robi",), ("Robi",), ("Teletalk",), ()]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("নগদে টাকা আটকে আছে, অ্যাপ খোলে না", ("Nagad",)),
        ("নগদের অ্যাপে ঢোকা যায় না", ("Nagad",)),
        ("নগদ টাকা দিয়ে কিনেছি, অ্যাপ লাগেনি", ()),
        ("নগদ টাকা নেই, নগদ অ্যাপও চলে না", ("Nagad",)),
        ("#নগদ", ("Nagad",)),
        ("বিকাশ থেকে নগদে পাঠালাম", ("bKash", "Nagad")),
        ("শিশুর মানসিক বিকাশের জন্য খেলা দরকার", ()),
        ("দেশের বিকাশ থেমে আছে", ()),
        ("বিকাশে পেমেন্ট হচ্ছে না", ("bKash",)),
        ("রবি আজ স্কুলে যায়নি", ()),
        ("রবি ঠাকুরের গান নেটে শুনলাম", ()),
        ("রবির নেট খারাপ", ("Robi",)),
        ("bKash is great but Nagad is a total scam", ("bKash", "Nagad")),
    ],
)
def test_the_example_tells_brands_from_everyday_words(text, names):
    assert EXAMPLE.find([text]) == [names]


def test_context_is_needed_in_the_same_post_and_by_every_alias_if_none_is_listed():
    subjects = Subjects({"Rocket": {"aliases": "রকেট", "context": ["cash out"]}})
    texts = ["rocket cash out", "rocket", "cash out", "রকেট cash", "MyRocket", "@rocket"]
    assert [bool(found) for found in subjects.find(texts)] == [1, 0, 0, 0, 1, 1]


def test_a_table_may_have_a_column_for_each_list(tmp_path):
    (tmp_path / "s.csv").write_text("Name;Aliases;Unless\nNagad;নগদ;নগদ টাকা, নগদ অর্থ\n", "utf-8")
    assert Subjects.load(tmp_path / "s.csv").find(["নগদ", "নগদ অর্থের"]) == [("Nagad",), ()]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("s.json", b"{}", "1 to 1,000"),
        ("s.json", b'["Robi"]', "map names"),
        ("s.json", b'{"Robi": ["()"]}', "no word to match"),
        ("s.json", b'{"Robi": [5]}', "'Robi'.*Expected `str`"),
        ("s.json", b'{"Robi": {"unles": []}}', "unknown field `unles`"),
        ("s.json", b'{"Robi": {"ambiguous": ["robi"]}}', "needs `context`"),
        ("s.json", b'{"Robi": {"unless": ["poet"]}}', "none of its aliases"),
        ("s.json", b'{"Robi": ["%s"]}' % (b"a" * 201), "over 200 characters"),
        ("s.json", b'{"Robi": [%s"a"]}' % (b'"a",' * 20_000), "limit is 20,000"),
        ("s.json", b'{"Robi": [', "not valid JSON"),
        ("s.json", b"[" * 100_000, "not valid JSON"),
        ("s.toml", b"Robi = [", "not valid TOML"),
        ("s.csv", "Robi".encode("utf-16"), "not UTF-8"),
        ("s.txt", b"Robi", "should end in"),
        ("s.toml", None, "No such file"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_useless_subjects_file_is_refused_with_the_cause(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(SettingsError, match=f"{name}: .*{cause}"):
        Subjects.load(tmp_path / name)
