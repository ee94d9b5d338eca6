"""Totals, change by period and top movers. Amounts are decimal strings, so they stay exact."""

from collections import defaultdict
from decimal import ROUND_HALF_UP, Context, Decimal, localcontext
from typing import TypedDict

from _layout import find_layout, find_table
from _periods import Period, in_order
from _rows import Ask, TableError
from _sales import Sale, read_sales

MAX_CHARACTERS = 500_000
MAX_NOTES = 500
MAX_MOVERS = 5


class Change(TypedDict):
    change: str | None
    change_percent: float | None


class PeriodTotal(Change):
    period: str
    total: str


class Mover(Change):
    item: str
    before: str
    after: str


class Report(TypedDict):
    total: str
    columns: list[str]
    periods: list[PeriodTotal]
    top_movers: list[Mover]
    notes: list[str]


def analyze(text: str, ask: Ask) -> Report | None:
    """None if the text holds no sales table."""
    if len(text) > MAX_CHARACTERS:
        raise TableError(f"The text is over {MAX_CHARACTERS:,} characters. Send it in parts.")
    if "\0" in text:
        raise TableError("The text holds NUL characters. Save the table as CSV in UTF-8.")
    if not (table := find_table(text)):
        return None
    # Enough that no sum of amounts is rounded.
    with localcontext(Context(prec=300)):
        layout = find_layout(table, ask)
        sales, notes = read_sales(table, layout, ask)
        if len(notes) > MAX_NOTES:
            notes[MAX_NOTES - 1 : -1] = [f"{len(notes) - MAX_NOTES} more notes are left out."]
        order = in_order([sale.period for sale in sales])
        return {
            "total": _money(sum((sale.amount for sale in sales), Decimal(0))),
            "columns": list(layout.amounts.values()),
            "periods": _by_period(sales, order),
            "top_movers": _movers(sales, *order[-2:]) if len(order) > 1 else [],
            "notes": notes,
        }


def _by_period(sales: list[Sale], order: list[Period]) -> list[PeriodTotal]:
    totals: defaultdict[Period, Decimal] = defaultdict(Decimal)
    for sale in sales:
        totals[sale.period] += sale.amount
    sums = [totals[period] for period in order]
    return [
        {"period": str(period), "total": _money(total), **_change(before, total)}
        for period, before, total in zip(order, [None, *sums], sums, strict=False)
    ]


def _movers(sales: list[Sale], previous: Period, last: Period) -> list[Mover]:
    items: defaultdict[str, list[Decimal]] = defaultdict(lambda: [Decimal(0), Decimal(0)])
    for sale in sales:
        if sale.item and sale.period in (previous, last):
            items[sale.item][sale.period == last] += sale.amount
    ranked = sorted((-abs(new - old), item, old, new) for item, (old, new) in items.items())
    return [
        {"item": item, "before": _money(old), "after": _money(new), **_change(old, new)}
        for size, item, old, new in ranked[:MAX_MOVERS]
        if size
    ]


def _change(old: Decimal | None, new: Decimal) -> Change:
    """It has no percentage where there is nothing to grow from."""
    if old is None or old <= 0:
        return {"change": None if old is None else _money(new - old), "change_percent": None}
    percent = ((new - old) / old * 100).quantize(Decimal("0.1"), ROUND_HALF_UP)
    return {"change": _money(new - old), "change_percent": float(percent + 0)}


def _money(amount: Decimal) -> str:
    cents = f"{amount:.2f}"
    return cents if Decimal(cents) == amount else f"{amount.normalize():f}"
