"""Writes small files in each format, and reads them back."""

import csv
import gzip
import io
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from motamot.files.reader import read_files
from motamot.records.settings import FileSettings


def delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def write(path, content):
    """`content` is the file itself, or a header and rows to save in the extension's format."""
    if isinstance(content, list):
        content = _saved(content, path.name.removesuffix(".gz").rpartition(".")[2].lower())
    content = content.encode() if isinstance(content, str) else content
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return path


def _saved(rows, kind):
    if kind in ("csv", "tsv"):
        return delimited(rows, delimiter="," if kind == "csv" else "\t")
    if kind == "xlsx":
        return workbook({"Sheet": rows})
    objects = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
    if kind == "parquet":
        file = io.BytesIO()
        pq.write_table(pa.Table.from_pylist(objects), file)
        return file.getvalue()
    if kind == "json":
        return json.dumps(objects, indent=2, ensure_ascii=False)
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in objects)


def workbook(sheets):
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def read(*paths, **settings):
    """The (id, text) of each post, and the problems."""
    chunks = list(read_files(paths, FileSettings(**settings)))
    posts = [pair for c in chunks for pair in zip(c.posts.ids, c.posts.texts, strict=True)]
    return posts, [problem for chunk in chunks for problem in chunk.problems()]
