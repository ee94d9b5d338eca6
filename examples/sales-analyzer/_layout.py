"""Finds the header, and what each column holds. It asks which amounts to add up."""

import re
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from typing import NamedTuple

from _amounts import is_amount, read_amounts
from _periods import period_of
from _rows import SEPARATORS, Ask, Row, TableError, split_rows

MAX_ROWS_ABOVE = 100
MAX_COLUMNS = 1_000
MAX_CELLS = 500_000

# Words that name a column, best first.
_PERIOD = ("date|datum|fecha|日期", "month|monat|mois|mes|月份", "period|quarter|day", "year|jahr")
_ITEM = ("product|item|produkt|produit|producto|artikel|产品", "sku|category|name", "region|store")
# These never choose a column. They help to find the header, and can only add to a question.
AMOUNT = "sales|revenue|turnover|umsatz|ventes|ventas|销售额|amount|betrag|total|value|金额"
TOTAL = r"(grand |sub[- ]?)?total[es]?|sum|summe|(ins)?gesamt|average|avg"
_ID = "(id|no|nr|number|order|invoice|sku|code)$"
_FIGURE = re.compile(r"[^\W\d]{1,3}\.? [\d.,]+|[\d.,]+ ?[^\W\d]{1,3}")


class Layout(NamedTuple):
    amounts: dict[int, str]
    """The columns to add up, with their names."""
    period: int | None
    """None where the periods are in the header."""
    item: int | None
    year: int | None
    currency: list[int]


class Table(NamedTuple):
    above: list[Row]
    header: Row
    body: list[Row]


def find_table(text: str) -> Table | None:
    """Under the separator that gives the widest header."""
    tables = []
    for separator in (separator for separator in SEPARATORS if separator in text):
        rest = split_rows(text, separator)
        rows = list(islice(rest, MAX_ROWS_ABOVE + 1))
        for at in range(len(rows) - 1):
            if _is_header(rows[at], rows[at + 1 : at + 4]):
                tables.append(Table(rows[:at], rows[at], [*rows[at + 1 :], *rest]))
                break
    return max(tables, key=lambda table: len(table.header.filled), default=None)


def _is_header(row: Row, below: list[Row]) -> bool:
    under = next((other for other in below if len(other.filled) > 1 or other.unclosed), None)
    if len(row.filled) < 2 or not under:
        return False
    if columns := _period_columns(row):
        return under.unclosed or any(is_amount(under.cell(column).text) for column in columns)
    if any(map(is_amount, row.filled)):
        return False
    amounts = {at for at, text in enumerate(under.texts) if is_amount(text)}
    periods = {at for at, text in enumerate(under.texts) if period_of(text)}
    everything = range(len(row.texts))
    dated, summed = _named(row, _PERIOD, everything), _named(row, [AMOUNT], everything)
    if dated and summed and dated != summed:
        return bool(amounts or periods or under.unclosed)
    fits = (dated or len(under.texts) <= len(row.texts)) and not any(map(period_of, row.filled))
    return bool(fits and amounts and periods) and len(amounts | periods) > 1


def _period_columns(header: Row) -> list[int]:
    columns = [at for at, text in enumerate(header.texts) if period_of(text)]
    return columns if len(columns) > 1 else []


def _named(header: Row, names: Iterable[str], among: Iterable[int]) -> list[int]:
    """The columns with the best of the names, as the whole heading or else as a word of it."""
    headings = {at: header.cell(at).text.replace("_", " ").casefold() for at in among}
    for name in names:
        for pattern in (rf"^({name})s?$", rf"\b({name})s?\b"):
            if found := [at for at, text in headings.items() if re.search(pattern, text)]:
                return found
    return []


def find_layout(table: Table, ask: Ask) -> Layout:
    header, rows = table.header, [row for row in table.body if len(row.filled) > 1]
    if len(header.texts) > MAX_COLUMNS or len(header.texts) * len(table.body) > MAX_CELLS:
        limits = f"{MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells"
        raise TableError(f"The table has over {limits}. Send it in parts.")
    everything = range(len(header.texts))
    figures, dated = [], []
    for at in everything:
        texts = [text for row in rows if (text := row.cell(at).text)]
        digits = {text for text in texts if re.search(r"\d", text)}
        # Amounts that cannot be read still count, so that no other column is summed in their place.
        unread = len(digits) == len(set(texts)) and _named(header, [AMOUNT], [at])
        if any(map(is_amount, digits)) or unread or (texts and all(map(_FIGURE.fullmatch, texts))):
            figures.append(at)
        if 2 * sum(bool(period_of(text)) for text in texts[:50]) > len(texts[:50]):
            dated.append(at)

    period = year = None
    if options := _period_columns(header):
        # A quarter beside months may be their sum, and "Mar (est.)" may be one more month.
        known = options + _named(header, [TOTAL], figures) + _named(header, _ITEM, figures)
        options = [at for at in everything if at in options or (at in figures and at not in known)]
        sure = len({(when := period_of(header.texts[at])) and when.unit for at in options}) == 1
    else:
        years = _named(header, _PERIOD[-1:], dated)
        found = _named(header, _PERIOD, dated) or _named(header, _PERIOD, everything)
        if found and found == years:
            found = _named(header, _PERIOD[1:3], figures) or years
        found = found or [at for at in dated if at not in figures] or dated
        if len(found) != 1:
            raise TableError(f'Line {header.line}: head one column of dates, and only one, "Date".')
        period = found[0]
        year = next((at for at in years if at != period), None)
        options = [at for at in figures if at not in (period, year)]
        sales = [row for row in rows if period_of(row.cell(period).text)]
        options = _quantity_times_price(header, sales, options) or options
        sure = len(options) < 2 and not _named(header, [_ID], options)

    # Two columns may have one heading, or none.
    names = {at: header.texts[at] for at in options}
    for at, name in names.items():
        if not name or header.texts.count(name) > 1:
            names[at] = f"{name} (column {at + 1})".strip()
    if not sure:
        chosen = ask("Which columns should be added up as sales?", list(names.values()))
        names = {at: name for at, name in names.items() if name in chosen}
    if not names:
        raise TableError("There is no column of sales to add up. Add one, or choose one.")
    currency = [at for at in _named(header, ["currency|währung"], everything) if at not in figures]
    free = [at for at in everything if at not in {*names, *currency, period, year}]
    worded = [at for at in free if at not in figures + dated and rows and rows[0].cell(at).text]
    item = next(iter(_named(header, _ITEM, free) or worded), None)
    return Layout(names, period, item, year, currency)


def _quantity_times_price(header: Row, rows: list[Row], columns: list[int]) -> list[int]:
    """The third of three columns, if in every row it is the quantity times the price."""
    quantity = _named(header, ["^(quantity|qty|units|units sold)$"], columns)
    price = _named(header, ["^(unit )?price$"], columns)
    rest = [at for at in columns if at not in quantity + price]
    if len(quantity) == len(price) == len(rest) == 1:
        triples = [[row.cell(at) for at in quantity + price + rest] for row in rows]
        triples = [cells for cells in triples if all(is_amount(cell.text) for cell in cells)]
        with suppress(TableError):
            of = read_amounts([cell for cells in triples for cell in cells])
            if triples and all(abs(of[a] * of[b] - of[c]) < Decimal("0.01") for a, b, c in triples):
                return rest
    return []
