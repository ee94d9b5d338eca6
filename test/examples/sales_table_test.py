"""Run by sales-analyzer.test.ts, with the example's folder on the path."""

import re
import unittest
from datetime import date

from _report import MAX_CHARACTERS, analyze
from _rows import TableError

ROWS = [
    (date(2024, 1, 31), "Lamp", 1200.5),
    (date(2024, 1, 31), "Stool", 300),
    (date(2024, 2, 5), "Lamp", 1800.75),
    (date(2024, 2, 5), "Stool", -50),
]
EXPECTED = {
    "total": "3251.25",
    "periods": [
        {"period": "2024-01", "total": "1500.50", "change": None, "change_percent": None},
        {"period": "2024-02", "total": "1750.75", "change": "250.25", "change_percent": 16.7},
    ],
    "top_movers": [
        dict(item="Lamp", before="1200.50", after="1800.75", change="600.25", change_percent=50),
        dict(
            item="Stool", before="300.00", after="-50.00", change="-350.00", change_percent=-116.7
        ),
    ],
}


def table(separator=",", day="%Y-%m-%d", money=str, header="Date,Product,Sales"):
    rows = [header.split(",")] + [[d.strftime(day), item, money(n)] for d, item, n in ROWS]
    return "".join(separator.join(row) + "\n" for row in rows)


def grouped(group, mark):
    return lambda n: f"{n:,.2f}".translate({ord(","): group, ord("."): mark})


CLEAN = table()
WIDE = "Product,Jan 2024,Feb 2024\nLamp,1200.5,1800.75\nStool,300,-50\n"
DAYS = "%d/%m/%Y|%m/%d/%Y|%d.%m.%Y|%d.%m.%y|%m/%d/%y|%d-%b-%y|%B %d, %Y|%a, %d %B %Y|%Y%m%d"
DAYS += "|%Y/%m/%d %H:%M|%Y-%m-%dT00:00:00Z|%b-%y|%B %Y|%m/%Y|%Y-%m|%Y年%m月%d日"
SAME = [
    CLEAN,
    "\ufeff" + CLEAN.replace("\n", "\r\n"),
    CLEAN.replace("\n", "\r"),
    CLEAN.replace("\n", ",\n\n,,\n"),
    CLEAN.replace("Lamp,18", "LAMP,18"),
    re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    *(table(separator) for separator in (";", "\t", " | ", ", ", "   ")),
    *(table(";", day) for day in DAYS.split("|")),
    *(table(";", money=grouped(*marks)) for marks in (".,", ",.", "\u202f,", "\u2019.")),
    table(money=lambda n: f'"${n:,.2f}"' if n > 0 else f"(${-n})"),
    table("\t", money=lambda n: f"{abs(n)}{'-' * (n < 0)} EUR"),
    table(header="DATE,PRODUCT,NET_SALES"),
    table(header="Quando,Cosa,Quanto"),
    WIDE,
    "|Item|Jan 2024|Feb 2024|\n|-|-:|-:|\n|**Lamp**|1200.5|1800.75|\n|Stool|300|\u221250|",
    ";Februar 2024;Januar 2024\nLamp;1800,75;1200,5\nStool;-50;300",
    "Month,Lamp,Stool\n2024-01,1200.5,300\n2024-02,1800.75,-50",
    "Year,Month,Item,Sales\n2024,1,Lamp,1200.5\n2024,1,Stool,300\n2024,2,Lamp,1800.75\n2024,2,Stool,-50",
]
NOTED = {
    "Sales report, Q1 2024\nAcme, Inc\n\n" + CLEAN: "Line 2 is above the header",
    "Acme, Inc\n" + WIDE: "Line 1 is above the header",
    CLEAN + "Total,,3251.25": "Line 6 is a total, and is not counted. It matches the rows",
    CLEAN + ",,3251.25": "It matches the rows",
    CLEAN + "2024-02,Subtotal,1750.75": "says 1750.75; all rows make 3251.25",
    WIDE + "Grand Total,1500.5,1750.75": "It matches the rows",
    CLEAN + "2024-02-05,Desk,n/a": 'Line 6 has no amount under "Sales"',
    CLEAN + "Source: the till": "Line 6 is a remark",
    CLEAN + "Date,Product,Sales": "Line 6 repeats the header",
    table(money=lambda n: f"2,{n}", header="Date,Product,Units,Total"): 'not used: "Units"',
    "Item,Jan-24,Feb-24,Q1 2024\nLamp,1200.5,1800.75,1\nStool,300,-50,1": 'not used: "Q1 2024"',
    WIDE + "TOTAL (EUR),1500.5,1750.75": "It matches the rows",
    WIDE + "North total,300,-50": "Line 4 looks like a subtotal",
}
REFUSED = {
    "Date,Sales\n01/02/2024,5": 'Line 2: "01/02/2024" is ambiguous: it may be 2024-02-01',
    'Date,Sales\n2024-01,"1,234"': 'Line 2: "1,234" is ambiguous',
    "Date;Sales\n2024-01;1.234": '"1.234" is ambiguous',
    "Date,Sales\nJan 15,5\nFeb 15,6": "a day or a year",
    "Date,Sales\nMar-03,5\nMar-10,6": "a day or a year",
    "Date,Sales\n13/01/2024,5\n01/13/2024,5": "has the day first, but",
    "Date;Sales\n2024-01;1,5\n2024-02;1.5": "needs a decimal comma",
    "Date,Sales\n2024-01,$5\n2024-02,€5": "another currency",
    "Date,Sales,Currency\n2024-01,5,USD\n2024-02,5,EUR": "another currency",
    "Date,Item,Net sales,Gross sales\n2024-01,Lamp,5,6": 'may be in "Net sales" or "Gross sales"',
    "Item,Q1,Q1\nLamp,5,6": "heads two columns",
    CLEAN + "2024-03-01,Lamp,1,234.50": "Line 6 has 4 cells",
    CLEAN + "2024-02-30,Lamp,5": '"2024-02-30" is not a date',
    CLEAN + "Q2 2024,Lamp,5": "another kind of period",
    CLEAN + "2024-03-01,Lamp,1.2k": '"1.2k" is not an amount',
    CLEAN + ",Lamp,5": "Line 6 has no date",
    CLEAN + ",,5": "Line 6 has amounts with no label",
    CLEAN + "2024-03-01;Lamp;5": "another separator",
    CLEAN.replace("Stool", '"Stool', 1): "Line 3: a quotation mark is never closed",
    CLEAN + "\0": "NUL characters",
    "Date,Sales" + ",x" * 999 + "\n2024-01,5": "over 1,000 columns",
    " " * (MAX_CHARACTERS + 1): "over 500,000 characters",
}


class SalesTable(unittest.TestCase):
    def test_every_spelling_gives_the_clean_result(self):
        for text in SAME:
            with self.subTest(text):
                self.assertEqual(analyze(text), {**EXPECTED, "notes": []})

    def test_what_is_not_counted_is_noted(self):
        for text, note in NOTED.items():
            with self.subTest(text):
                report = analyze(text)
                self.assertIn(note, " ".join(report.pop("notes")))
                self.assertEqual(report, EXPECTED)

    def test_a_guess_is_refused(self):
        for text, message in REFUSED.items():
            with self.subTest(message), self.assertRaisesRegex(TableError, re.escape(message)):
                analyze(text)

    def test_periods_are_in_order(self):
        for headings, periods in {
            "Q1 2024,2023-Q4,2Q24": "2023-Q4 2024-Q1 2024-Q2",
            "Sales 2022,Sales 2023,Sales 2024": "2022 2023 2024",
            "Nov,Dec,Jan": "Nov Dec Jan",
            "FY2024,2023,2022": "2022 2023 2024",
            "2024-01-03,2024-01-01,2024-01-02": "2024-01-01 2024-01-02 2024-01-03",
        }.items():
            report = analyze(f"Item,{headings}\nLamp,2000,2010,2020")
            self.assertEqual([row["period"] for row in report["periods"]], periods.split())

    def test_totals(self):
        for amounts, total in {
            "0.1;0.2": "0.30",
            "9007199254740993;0.001": "9007199254740993.001",
            "$1,234;$5": "1239.00",
            "1,234;0,5": "1.734",
            "12,34,567;-": "1234567.00",
        }.items():
            self.assertEqual(analyze(f"Item;Q1;Q2\nLamp;{amounts}")["total"], total)

    def test_a_product_may_be_named_total(self):
        self.assertEqual(analyze(CLEAN + "2024-02-05,Shine Total,1")["total"], "3252.25")

    def test_prose_is_no_table(self):
        for text in ("", "Q3 sales fell 12%", "Hi, Sam\nIn May, sales fell, badly", "Date,Sales"):
            self.assertIsNone(analyze(text))


if __name__ == "__main__":
    unittest.main()
