import pytest

from motamot.errors import SettingsError
from motamot.subjects.mentions import Subjects, load_subjects

ALIASES = {
    "Robi": ["রবি"],
    "Grameenphone": ["গ্রামীণফোন", "গ্রামীণ ফোন", "GP", "@gphelp"],
    "Dhaka Metro": ["ঢাকা মেট্রো"],
    "Power": ["বিদ্যুৎ"],
    "Dhaka": ["ঢাকা"],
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
        ("", ()),
    ],
)
def test_a_subject_is_found_by_whole_words_with_their_endings(subjects, text, names):
    assert subjects.find([text]).by_post() == [names]


def test_a_phrase_does_not_run_from_one_post_into_the_next(subjects):
    assert subjects.find(["গ্রামীণ", "ফোন", "robi"]).by_post() == [(), (), ("Robi",)]
    assert subjects.find([]).by_post() == []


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
    found = load_subjects(tmp_path / name).find(["রবির", "axiata", "teletalk", "name aliases"])
    assert found.by_post() == [("Robi",), ("Robi",), ("Teletalk",), ()]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("{}", "1 to 1,000"), ('["Robi"]', "map names"), ('{"Robi": ["()"]}', "no word to match")],
)
def test_a_useless_subjects_file_is_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "s.json").write_text(content)
    with pytest.raises(SettingsError, match=cause):
        load_subjects(tmp_path / "s.json")
