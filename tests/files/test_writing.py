import openpyxl
import pytest

from motamot.atomic import replacing
from motamot.delimiters import sniff_delimiter
from motamot.files.output import write_table


def fill(path, content, as_folder):
    if as_folder:
        path.mkdir()
        path = path / content
    path.write_text(content)


@pytest.mark.parametrize("as_folder", [False, True])
def test_a_file_or_folder_is_replaced_whole_or_not_at_all(tmp_path, as_folder):
    target, link = tmp_path / "out", tmp_path / "link"
    fill(target, "old", as_folder)
    target.chmod(0o750)
    link.symlink_to(target)

    def held():
        return [each.read_text() for each in (target.iterdir() if as_folder else [target])]

    with pytest.raises(KeyboardInterrupt), replacing(link) as new:
        fill(new, "half", as_folder)
        raise KeyboardInterrupt
    assert held() == ["old"]
    with replacing(link) as new:
        fill(new, "new", as_folder)
    assert (held(), target.stat().st_mode & 0o777) == (["new"], 0o750)
    assert link.is_symlink() and sorted(tmp_path.iterdir()) == [link, target]


def test_the_delimiter_is_the_one_that_splits_the_most_lines():
    assert sniff_delimiter(["Robi;রবি, robi", "GP;gp"]) == ";"
    assert sniff_delimiter(['"a;b",c', "d"]) == ","
    assert sniff_delimiter(["Robi", "GP"]) is None


def test_a_small_table_keeps_text_as_text(tmp_path):
    for name in ("a.xlsx", "a.csv", "a.parquet"):
        write_table(tmp_path / name, ["text", "label", "n"], [["=1+1", None, 2], ["007", "", 0.5]])
    assert (tmp_path / "a.csv").read_text("utf-8-sig") == "text,label,n\n'=1+1,,2\n007,,0.5\n"
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:]] == [
        ("=1+1", "s"),
        ("007", "s"),
    ]
