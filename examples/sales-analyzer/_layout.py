"""Finds the header, and what each column holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

from _amounts import is_amount
from _periods import UNITS, unit_of
from _rows import SEPARATORS, Row, TableError, quote, split_rows

MAX_ROWS_ABOVE = 100
MAX_COLUMNS = 1_000
MAX_CELLS = 500_000

# Words that name a column, best first.
_PERIOD = ("date|datum|fecha|日期", "month|monat|mois|mes|月份", "period|quarter|day", "year|jahr")
_AMOUNT = ("sales|revenue|turnover|umsatz|ventes|ventas|销售额", "amount|betrag|total|value|金额")
_ITEM = ("product|item|produkt|produit|producto|artikel|产品", "sku|category|name", "region|store")
_OTHER_MEASURE = "units?|qty|quantity|price|costs?|profit|margin|tax|discount|orders|target|id|no"
TOTAL = re.compile(
    r"\b((grand |sub-?)?total[es]?|sum|summe|(ins)?gesamt|average|avg)\b|^all( \w+s)?$|合计|总计",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Layout:
    """Of the period and the item, one may be in the header, above each amount."""

    amounts: list[int]
    period: int | None = None
    item: int | None = None
    year: int | None = None
    currency: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Table:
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
    if any(unit_of(text) or is_amount(text) for text in row.filled):
        return False
    amounts = {at for at, text in enumerate(under.texts) if is_amount(text)}
    periods = {at for at, text in enumerate(under.texts) if unit_of(text)}
    everything = range(len(row.texts))
    dated, summed = _named(row, _PERIOD, everything), _named(row, _AMOUNT, everything)
    if dated and summed and dated != summed:
        return bool(amounts or periods or under.unclosed)
    fits = len(under.texts) <= len(row.texts) or bool(dated)
    return fits and bool(amounts and periods) and len(amounts | periods) > 1


def _period_columns(header: Row) -> list[int]:
    """Those of the shortest unit: a quarter's column beside its months is their sum."""
    units = [unit_of(text) for text in header.texts]
    shortest = next((unit for unit in UNITS if unit in units), None)
    columns = [at for at, unit in enumerate(units) if unit and unit == shortest]
    return columns if len(columns) > 1 else []


def _named(header: Row, names: Sequence[str], among: Sequence[int]) -> list[int]:
    """The columns with the best of the names, as the whole heading or else as a word of it."""
    headings = {at: header.cell(at).text.replace("_", " ").casefold() for at in among}
    for name in names:
        for pattern in (rf"^({name})s?$", rf"\b({name})s?\b"):
            if found := [at for at, text in headings.items() if re.search(pattern, text)]:
                return found
    return []


def _only(header: Row, columns: Sequence[int], role: str, name: str) -> int:
    if len(columns) == 1:
        return columns[0]
    names = " or ".join(quote(header.cell(at).text) for at in columns[:6])
    problem = f"the {role} may be in {names}" if columns else f"no column holds the {role}"
    raise TableError(f'Line {header.line}: {problem}. Head one column, and only one, "{name}".')


def find_layout(table: Table) -> Layout:
    header = table.header
    if len(header.texts) > MAX_COLUMNS or len(header.texts) * len(table.body) > MAX_CELLS:
        limits = f"{MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells"
        raise TableError(f"The table has over {limits}. Send it in parts.")
    everything = range(len(header.texts))
    sample = [row for row in table.body if len(row.filled) > 1][:50]
    numeric, dated, worded = [], [], []
    for at in everything:
        texts = [text for row in sample if (text := row.cell(at).text)]
        if amounts := 2 * sum(map(is_amount, texts)) > len(texts):
            numeric.append(at)
        if periods := 2 * sum(bool(unit_of(text)) for text in texts) > len(texts):
            dated.append(at)
        if texts and not amounts and not periods:
            worded.append(at)
    currency = _named(header, ["currency|währung"], worded)

    def item_among(free: set[int]) -> int | None:
        free -= set(currency)
        found = _named(header, _ITEM, sorted(free)) or sorted(free.intersection(worded))
        return found[0] if found else None

    if columns := _period_columns(header):
        item = item_among(set(everything) - set(columns))
        return Layout(columns, item=item, currency=currency)

    candidates = (
        _named(header, _PERIOD, dated)
        or _named(header, _PERIOD, everything)
        or sorted(set(dated) - set(numeric))
        or dated
    )
    # Years, beside months that may be mere numbers.
    years = _named(header, _PERIOD[-1:], dated)
    if candidates == years:
        candidates = _named(header, _PERIOD[1:3], numeric) or years
    period = _only(header, candidates, "period", "Date")
    year = next((at for at in years if at != period), None)

    free = [at for at in everything if at not in (period, year)]
    numeric = [at for at in numeric if at in free]
    measures = [at for at in numeric if _named(header, [_OTHER_MEASURE], [at])]
    plain = [at for at in numeric if at not in measures]
    named = _named(header, _AMOUNT, plain) or _named(
        header, _AMOUNT, sorted(set(free) - set(measures))
    )
    items = [at for at in plain if not TOTAL.search(header.texts[at])]
    if len(items) > 1 and not worded and not measures and not _named(header, _AMOUNT, items):
        return Layout(items, period, year=year)
    amount = _only(header, named or numeric, "amount", "Sales")
    return Layout([amount], period, item_among(set(free) - {amount}), year, currency)
