"""Turns a table's rows into sales, with a note of whatever it does not count."""

import re
from decimal import Decimal
from typing import NamedTuple

from _amounts import is_amount, read_amounts, require_one_currency
from _layout import AMOUNT, TOTAL, Layout, Table
from _periods import Period, period_of, read_periods
from _rows import Ask, Cell, Row, TableError, quote

_MISSING = {"", "n/a", "na", "#n/a", "null", "none", "nan"}
_ALL = "^all( products| items| regions| stores)?$|合计|总计"
_TOTAL = re.compile(rf"\b({TOTAL})\b( ?\(.{{1,20}}\)|:)?|{_ALL}", re.IGNORECASE)
# A row with only such words for its label is asked about.
_WORDS = "gross|net|refund|return|cost|expense|profit|tax|vat|unit|quantity|target|budget"
_MEASURE = re.compile(rf"(({AMOUNT}|{_WORDS}|running|monthly|overall|ytd)s? ?)*", re.IGNORECASE)


class Sale(NamedTuple):
    period: Period
    item: str
    amount: Decimal


def read_sales(table: Table, layout: Layout, ask: Ask) -> tuple[list[Sale], list[str]]:
    """The sales, and the notes."""
    header = table.header
    rows, notes = _rows_of_figures(table, layout)
    totals = [row for row in rows if _is_total(row, layout)]
    lines = {row.line for row in totals}
    cells = [row.cell(at) for row in rows for at in layout.amounts]
    cells = [cell for cell in cells if cell.text.lower() not in _MISSING]
    amounts = read_amounts([c for c in cells if c.line not in lines or is_amount(c.text)])
    sums = {row.line: Decimal(0) for row in rows}
    for cell in cells:
        sums[cell.line] += amounts.get(cell, 0)
    rows = [row for row in rows if row.line not in lines]
    doubts = _doubts(table, layout, rows, sums) | _sections(table, lines)
    if layout.period is None and totals and rows and rows[0].line < totals[-1].line:
        doubts |= {row.line: row.filled[0] for row in rows if row.line > totals[-1].line}
    if doubts:
        question = "These rows may be totals or other figures. Which should count as sales?"
        kept = ask(question, list(dict.fromkeys(doubts.values())))
        out = {line for line, name in doubts.items() if name not in kept}
        notes += [_skipped(row, "was left out by you") for row in rows if row.line in out]
        rows = [row for row in rows if row.line not in out]
    for column in layout.currency:
        require_one_currency([(row.cell(column).text.upper(), row.cell(column)) for row in rows])

    entries: list[tuple[Cell, str, Decimal]] = []
    spellings: dict[str, str] = {}
    for row in rows:
        for column, name in layout.amounts.items():
            if (amount := amounts.get(row.cell(column))) is None:
                notes.append(f"Line {row.line} has no amount under {quote(name)}.")
                continue
            item = name if layout.period is not None and len(layout.amounts) > 1 else ""
            if layout.item is not None:
                item = row.cell(layout.item).text or "(blank)"
            item = spellings.setdefault(item.casefold(), item)
            entries.append((_period_cell(row, layout) or header.cell(column), item, amount))
    if not entries:
        raise TableError(f"Line {header.line} is a header, but no row below it has sales.")
    periods = read_periods([when for when, *_ in entries])
    sales = [Sale(periods[when], item, amount) for when, item, amount in entries]

    total = sum(sale.amount for sale in sales)
    for row in totals:
        says = sums[row.line]
        if says != total and not any(map(_TOTAL.search, row.texts)):
            raise TableError(f"Line {row.line} has amounts with no label. Label or remove it.")
        verdict = "matches the rows" if says == total else f"says {says}; all rows make {total}"
        notes.append(f"Line {row.line} is a total, and is not counted. It {verdict}.")
    return sales, notes


def _rows_of_figures(table: Table, layout: Layout) -> tuple[list[Row], list[str]]:
    """Any other row gets a note, or is refused."""
    header = [text.casefold() for text in table.header.texts]
    across = [when for at in layout.amounts if (when := period_of(header[at]))]
    if layout.period is None and len(set(across)) < len(across):
        raise TableError(f"Line {table.header.line}: one period heads two columns. Add the years.")
    used = {*layout.amounts, layout.period, layout.item, layout.year, *layout.currency}
    unused = [quote(text) for at, text in enumerate(table.header.texts) if text and at not in used]
    rows, notes = [], [f"Columns not used: {', '.join(unused)}."] if unused else []
    for row in (*table.above, table.header, *table.body):
        if row.unclosed:
            raise TableError(f"Line {row.line}: a quotation mark is never closed. Close it.")
        if row.line < table.header.line:
            if len(row.texts) >= len(header) and sum(map(is_amount, row.texts)) > 1:
                raise TableError(f"Line {row.line} has figures, but no header above it. Add one.")
            notes.append(_skipped(row, "is above the header"))
        elif [text.casefold() for text in row.texts] == header:
            notes += [] if row is table.header else [_skipped(row, "repeats the header")]
        elif len(row.filled) == 1 and not any(is_amount(row.cell(a).text) for a in layout.amounts):
            if _is_unsplit(row.filled[0], layout, len(header)):
                raise Cell(row.line, row.filled[0]).error("has another separator than the header.")
            notes.append(_skipped(row, "is a remark"))
        elif row.filled[0] == table.header.texts[0] and all(map(period_of, row.texts[1:])):
            raise TableError(f"Line {row.line} begins a second table. Send one at a time.")
        elif len(row.texts) > len(header):
            raise TableError(
                f"Line {row.line} has {len(row.texts)} cells, but the header has {len(header)}. "
                'Put quotes round a value that holds the separator, such as "1,234.50".'
            )
        else:
            rows.append(row)
    return rows, notes


def _is_unsplit(text: str, layout: Layout, width: int) -> bool:
    """Whether a line of one cell is a sale, typed with spaces or another separator."""
    cells = re.split("[,;| ]+", text)
    when = period_of(cells[0])
    dated = layout.period is None or (when and (when.year or not period_of(text)))
    fits = len(cells) == width and all(map(is_amount, cells[-len(layout.amounts) :]))
    return bool((dated and fits) or re.search(r"[,;|].*[,;|] ?[\d.]+$", text[-200:]))


def _is_total(row: Row, layout: Layout) -> bool:
    """It has no date, and is called just "Total", or nothing, or has the word for its date."""
    labels = [row.cell(at).text for at in (layout.period, layout.item) if at is not None]
    when = "" if layout.period is None else labels[0]
    unlabelled = bool(labels) and not any(labels)
    named = _TOTAL.fullmatch(row.filled[0]) or _TOTAL.search(when)
    return not period_of(when) and bool(unlabelled or named)


def _doubts(
    table: Table, layout: Layout, rows: list[Row], sums: dict[int, Decimal]
) -> dict[int, str]:
    """By line, the labels of rows that may be no sales. "Dim Sum" is one only if it is a sum."""
    texts = {text.casefold() for row in table.body for text in row.texts}
    labels: dict[int, str] = {}
    # The running total of the other rows: at the top, at each labelled row, and at the end.
    marks = [Decimal(0), Decimal(0)]
    for row in rows:
        label = next((t for t in row.filled if _TOTAL.search(t) or _MEASURE.fullmatch(t)), "")
        unnamed = layout.item is not None and not row.cell(layout.item).text
        if unnamed and sums[row.line] == marks[-1] - marks[-2] != 0:
            label = label or "Rows with no item that equal the sum above them"
        if layout.period is None and row is rows[-1] and len(rows) > 2:
            label = label or (row.filled[0] if sums[row.line] == marks[-1] else "")
        if label:
            labels[row.line] = label
            marks.append(marks[-1])
        else:
            marks[-1] += sums[row.line]
    items = set()
    for at, (line, label) in enumerate(labels.items(), 1):
        rest, size = _TOTAL.sub("", label).strip(" -:").casefold(), abs(sums[line])
        near = [marks[0], *marks[max(at - 20, 0) : at + 20], marks[-1]]
        # A subtotal may have been rounded.
        is_sum = any(abs(abs(marks[at] - mark) - size) <= size / 100 for mark in near)
        names_a_group = rest != label.casefold() and (rest in texts or period_of(rest))
        if not (is_sum or names_a_group or _MEASURE.fullmatch(rest)):
            items.add(label)
    return {line: label for line, label in labels.items() if label not in items}


def _sections(table: Table, totals: set[int]) -> dict[int, str]:
    """By line, the rows that stand under a heading such as "Costs"."""
    heading, under = "", {}
    for row in table.body:
        if len(row.filled) == 1:
            heading = row.filled[0]
        elif row.line not in totals and re.fullmatch(rf"({_WORDS})s?:?", heading, re.IGNORECASE):
            under[row.line] = f"Rows under {quote(heading)}"
    return under


def _period_cell(row: Row, layout: Layout) -> Cell | None:
    if layout.period is None:
        return None
    cell = row.cell(layout.period)
    if not cell.text:
        raise TableError(f"Line {row.line} has no date. Fill in every row, merged cells too.")
    if layout.year is not None and period_of(joined := f"{row.cell(layout.year).text} {cell.text}"):
        return Cell(row.line, joined)
    return cell


def _skipped(row: Row, why: str) -> str:
    return f"Line {row.line} {why}, and is not counted: {quote(' '.join(row.filled))}."
