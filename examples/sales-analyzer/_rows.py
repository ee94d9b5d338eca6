"""Splits pasted text into rows of cells."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import NamedTuple

ALIGNED = "  "
SEPARATORS = ("\t", ";", "|", ",", ALIGNED)
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u202a-\u202e\u2060\x1a]")
_RULE = re.compile(r"[\s|:+=-]*")

Ask = Callable[[str, list[str]], list[str]]
"""Puts a question and its options to a person, and gives those that they chose."""


class TableError(Exception):
    """A table that cannot be read without a guess. The message is for whoever pasted it."""


class Cell(NamedTuple):
    line: int
    text: str

    def __str__(self) -> str:
        return f"{quote(self.text)} on line {self.line}"

    def error(self, problem: str) -> TableError:
        return TableError(f"Line {self.line}: {quote(self.text)} {problem}")


class Row(NamedTuple):
    line: int
    texts: list[str]
    """Without the empty cells at its end."""
    unclosed: bool
    """A quotation mark that is never closed has swallowed the lines below."""

    def cell(self, column: int) -> Cell:
        return Cell(self.line, self.texts[column] if column < len(self.texts) else "")

    @property
    def filled(self) -> list[str]:
        return [text for text in self.texts if text]


def quote(text: str) -> str:
    return f'"{text}"' if len(text) <= 60 else f'"{text[:60]}…"'


def split_rows(text: str, separator: str) -> Iterator[Row]:
    """Every row that is neither empty nor a ruled line."""
    lines = io.StringIO(_INVISIBLE.sub("", text), newline=None).readlines()
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    if separator == ALIGNED:
        lines, separator = [re.sub(r" {2,}", "\t", line.strip()) for line in lines], "\t"
    escape = "\\" if separator == "|" else None
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, escapechar=escape)
    start = 0
    for cells in reader:
        texts = [_tidy(cell) for cell in cells]
        while texts and not texts[-1]:
            texts.pop()
        if not _RULE.fullmatch("".join(texts)):
            source = lines[start : reader.line_num]
            yield Row(start + 1, texts, len(source) > 1 and not _well_quoted(source, separator))
        start = reader.line_num


def _tidy(cell: str) -> str:
    """Without stray spaces, Markdown's bold, or the ="…" that keeps a cell text in Excel."""
    text = " ".join(unicodedata.normalize("NFC", cell).split())
    return re.sub(r'^\*\*(.+)\*\*$|^="(.*)"$', r"\1\2", text)


def _well_quoted(lines: list[str], separator: str) -> bool:
    try:
        list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True
