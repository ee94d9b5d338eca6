"""Turns a table's rows into sales, with a note of whatever it does not count."""

import re
from dataclasses import dataclass
from decimal import Decimal

from _amounts import is_amount, read_amounts, require_one_currency
from _layout import TOTAL, Layout, Table, find_layout
from _periods import Period, read_periods, unit_of
from _rows import Cell, Row, TableError, quote

_MISSING = {"", "n/a", "na", "#n/a", "null", "none", "nan"}


@dataclass(frozen=True)
class Sale:
    period: Period
    item: str | None
    amount: Decimal


def read_sales(table: Table) -> tuple[list[Sale], list[str]]:
    """The sales, and the notes."""
    header = table.header
    for row in (*table.above, header, *table.body):
        if row.unclosed:
            raise TableError(f"Line {row.line}: a quotation mark is never closed. Close it.")
    for row in table.above:
        if len(row.texts) >= len(header.texts) and sum(map(is_amount, row.texts)) > 1:
            raise TableError(f"Line {row.line} has figures, but no header above it. Add one.")
    layout = find_layout(table)
    notes = [_skipped(row, "is above the header") for row in table.above]
    notes += _column_notes(header, layout)
    rows, totals = _sort_rows(table, layout, notes)
    for column in layout.currency:
        require_one_currency([(row.cell(column).text.upper(), row.cell(column)) for row in rows])

    entries: list[tuple[Cell, str | None, Cell]] = []
    spellings: dict[str, str] = {}
    for row in rows:
        for column in layout.amounts:
            amount, heading = row.cell(column), header.cell(column)
            if amount.text.casefold() in _MISSING:
                notes.append(f"Line {row.line} has no amount under {quote(heading.text)}.")
                continue
            item = None
            if layout.item is not None:
                item = row.cell(layout.item).text or "(blank)"
            elif layout.period is not None and len(layout.amounts) > 1:
                item = heading.text
            item = item and spellings.setdefault(item.casefold(), item)
            entries.append((_period_cell(row, layout) or heading, item, amount))
    if not entries:
        raise TableError(f"Line {header.line} is a header, but no row below it has an amount.")

    stated = [row.cell(at) for row in totals for at in layout.amounts]
    amounts = read_amounts(
        [cell for *_, cell in entries] + [c for c in stated if is_amount(c.text)]
    )
    periods = read_periods([cell for cell, *_ in entries])
    if layout.period is None:
        _refuse_repeats([header.cell(at) for at in layout.amounts])
    sales = [Sale(periods[when], item, amounts[amount]) for when, item, amount in entries]

    total = sum(sale.amount for sale in sales)
    for row in totals:
        says = sum(amounts.get(row.cell(at), Decimal(0)) for at in layout.amounts)
        if says != total and not _is_labelled_total(row, layout):
            raise TableError(f"Line {row.line} has amounts with no label. Label or remove it.")
        if says != total and layout.period is None and not TOTAL.fullmatch(row.filled[0]):
            notes.append(_skipped(row, "looks like a subtotal (rename it if it is an item)"))
            continue
        verdict = "matches the rows" if says == total else f"says {says:f}; all rows make {total:f}"
        notes.append(f"Line {row.line} is a total, and is not counted. It {verdict}.")
    return sales, notes


def _column_notes(header: Row, layout: Layout) -> list[str]:
    used = {*layout.amounts, layout.period, layout.item, layout.year, *layout.currency}
    unused = [quote(text) for at, text in enumerate(header.texts) if text and at not in used]
    return [f"Columns not used: {', '.join(unused)}."] if unused else []


def _sort_rows(table: Table, layout: Layout, notes: list[str]) -> tuple[list[Row], list[Row]]:
    """The rows of sales, and the rows of totals. Any other gets a note, or is refused."""
    rows, totals = [], []
    header = [text.casefold() for text in table.header.texts]
    labels = [at for at in (layout.period, layout.item) if at is not None]
    for row in table.body:
        has_amount = any(is_amount(row.cell(at).text) for at in layout.amounts)
        if [text.casefold() for text in row.texts] == header:
            notes.append(_skipped(row, "repeats the header"))
        elif len(row.filled) == 1 and not has_amount:
            if re.search(r"[,;|].*[,;|] ?[\d.]+$", row.filled[0][-200:]):
                raise Cell(row.line, row.filled[0]).error("has another separator than the header.")
            notes.append(_skipped(row, "is a remark"))
        elif len(row.texts) > len(header):
            raise TableError(
                f"Line {row.line} has {len(row.texts)} cells, but the header has {len(header)}. "
                'Put quotes round a value that holds the separator, such as "1,234.50".'
            )
        elif _is_labelled_total(row, layout) or (
            labels and not any(row.cell(at).text for at in labels)
        ):
            totals.append(row)
        else:
            rows.append(row)
    return rows, totals


def _is_labelled_total(row: Row, layout: Layout) -> bool:
    """Beside a date, "Colgate Total" is a product."""
    dated = layout.period is not None and unit_of(row.cell(layout.period).text)
    return any(map(TOTAL.fullmatch if dated else TOTAL.search, row.filled))


def _period_cell(row: Row, layout: Layout) -> Cell | None:
    if layout.period is None:
        return None
    cell = row.cell(layout.period)
    if not cell.text:
        raise TableError(f"Line {row.line} has no date. Fill in every row, merged cells too.")
    if layout.year is not None and unit_of(joined := f"{row.cell(layout.year).text} {cell.text}"):
        return Cell(row.line, joined)
    return cell


def _refuse_repeats(headings: list[Cell]) -> None:
    seen = set()
    for heading in headings:
        if heading.text.casefold() in seen:
            raise heading.error("heads two columns. Give each its year, or keep one.")
        seen.add(heading.text.casefold())


def _skipped(row: Row, why: str) -> str:
    return f"Line {row.line} {why}, and is not counted: {quote(' '.join(row.filled))}."
