"""Totals, change by period and top movers. Amounts are decimal strings, so they stay exact."""

from collections import defaultdict
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import TypedDict

from _layout import find_table
from _periods import Period, in_order
from _rows import TableError
from _sales import Sale, read_sales

MAX_CHARACTERS = 500_000
MAX_NOTES = 50
MAX_MOVERS = 5


class PeriodTotal(TypedDict):
    period: str
    total: str
    change: str | None
    change_percent: float | None


class Mover(TypedDict):
    item: str
    before: str
    after: str
    change: str
    change_percent: float | None


class Report(TypedDict):
    total: str
    periods: list[PeriodTotal]
    top_movers: list[Mover]
    notes: list[str]


def analyze(text: str) -> Report | None:
    """None if the text holds no sales table."""
    if len(text) > MAX_CHARACTERS:
        raise TableError(f"The text is over {MAX_CHARACTERS:,} characters. Send it in parts.")
    if "\0" in text:
        raise TableError("The text holds NUL characters. Save the table as CSV in UTF-8.")
    table = find_table(text)
    if not table:
        return None
    with localcontext() as context:
        # Enough that no sum of amounts is rounded.
        context.prec = 300
        sales, notes = read_sales(table)
        if len(notes) > MAX_NOTES:
            notes[MAX_NOTES - 1 : -1] = [f"{len(notes) - MAX_NOTES} more notes are left out."]
        order = in_order([sale.period for sale in sales])
        return {
            "total": _money(sum((sale.amount for sale in sales), Decimal(0))),
            "periods": _by_period(sales, order),
            "top_movers": _movers(sales, *order[-2:]) if len(order) > 1 else [],
            "notes": notes,
        }


def _by_period(sales: list[Sale], order: list[Period]) -> list[PeriodTotal]:
    totals: defaultdict[Period, Decimal] = defaultdict(Decimal)
    for sale in sales:
        totals[sale.period] += sale.amount
    return [
        {
            "period": str(period),
            "total": _money(totals[period]),
            "change": _money(totals[period] - totals[previous]) if previous else None,
            "change_percent": _percent(totals[previous], totals[period]) if previous else None,
        }
        for previous, period in zip([None, *order], order, strict=False)
    ]


def _movers(sales: list[Sale], previous: Period, last: Period) -> list[Mover]:
    items: defaultdict[str, list[Decimal]] = defaultdict(lambda: [Decimal(0), Decimal(0)])
    for sale in sales:
        if sale.item and sale.period in (previous, last):
            items[sale.item][sale.period == last] += sale.amount
    ranked = sorted(
        (-abs(after - before), item, before, after) for item, (before, after) in items.items()
    )
    return [
        {
            "item": item,
            "before": _money(before),
            "after": _money(after),
            "change": _money(after - before),
            "change_percent": _percent(before, after),
        }
        for size, item, before, after in ranked[:MAX_MOVERS]
        if size
    ]


def _percent(before: Decimal, after: Decimal) -> float | None:
    """None where there is nothing to grow from."""
    if before <= 0:
        return None
    return float(((after - before) / before * 100).quantize(Decimal("0.1"), ROUND_HALF_UP) + 0)


def _money(amount: Decimal) -> str:
    cents = f"{amount:.2f}"
    return cents if Decimal(cents) == amount else f"{amount.normalize():f}"
