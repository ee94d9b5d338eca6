"""Run by sales-analyzer.test.ts, with the example's folder on the path."""

import re
import unittest
from datetime import date
from unittest.mock import ANY

import _report
from _report import MAX_CHARACTERS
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


def analyze(text, *answers):
    """Fails unless it is asked one question for each answer, which is {option: chosen}."""
    left = list(answers)

    def ask(question, options):
        assert left and options == list(left[0]), (question, options)
        return [option for option, chosen in left.pop(0).items() if chosen]

    report = _report.analyze(text, ask)
    assert not left, "A question was not asked."
    return report


def pasted(text):
    return text.replace("|", "\t").replace(";", "\n")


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
    "Year,Month,Item,Sales\n2024,1,Lamp,1200.5\n2024,1,Stool,300\n2024,2,Lamp,1800.75\n2024,2,Stool,-50",
]
NOTED = {
    "Sales report, Q1 2024\nAcme, Inc\n\n" + CLEAN: "Line 2 is above the header",
    "Acme, Inc\n" + WIDE: "Line 1 is above the header",
    CLEAN + "Total,,3251.25": "Line 6 is a total, and is not counted. It matches the rows",
    CLEAN + ",,3251.25": "It matches the rows",
    CLEAN + "Feb total,,1750.75": "says 1750.75; all rows make 3251.25",
    WIDE + "Grand Total,1500.5,1750.75": "It matches the rows",
    CLEAN + "2024-02-05,Desk,n/a": 'Line 6 has no amount under "Sales"',
    CLEAN + "Source: the till": "Line 6 is a remark",
    CLEAN + "Printed 1 March 2024": "Line 6 is a remark",
    CLEAN + "1 March 2024": "Line 6 is a remark",
    WIDE + "Page 1 of 2": "Line 4 is a remark",
    CLEAN + "Date,Product,Sales": "Line 6 repeats the header",
    WIDE + "TOTAL (EUR),1500.5,1750.75": "It matches the rows",
}
REFUSED = {
    "Date,Sales\n01/02/2024,5": 'Line 2: "01/02/2024" is ambiguous: it may be 2024-02-01',
    'Date,Sales\n2024-01,"1,234"': 'Line 2: "1,234" is ambiguous',
    "Date;Sales\n2024-01;1.234": '"1.234" is ambiguous',
    "Date,Sales\nJan 15,5\nFeb 15,6": "a day or a year",
    "Date,Sales\nMar-03,5\nMar-10,6": "a day or a year",
    "Date,Sales\n13/01/2024,5\n01/13/2024,5": "has the day first, but",
    "Date;Sales\n2024-01;1,5\n2024-02;1.5": "has a decimal comma",
    "Date,Sales\n2024-01,$5\n2024-02,€5": "another currency",
    "Date,Sales,Currency\n2024-01,5,USD\n2024-02,5,EUR": "another currency",
    "Date;Sales\n2024-01;1.200\n2024-02;12.500": '"1.200" is ambiguous',
    "Date;Sales\n2024-01;1.125\n2024-02;3": '"1.125" is ambiguous',
    "Date;Sales\n2024-01;1.200\n2024-02;1,200\n2024-03;5": '"1.200" is ambiguous',
    "Order date,Ship date,Sales\n2024-01,2024-02,5": "one column of dates",
    CLEAN + ",Colgate Total,5": "Line 6 has no date",
    "Item,Q1,Q1\nLamp,5,6": "heads two columns",
    "Item,Jan sales,Jan revenue\nLamp,5,6": "heads two columns",
    CLEAN + "2024-03-01,Lamp,1,234.50": "Line 6 has 4 cells",
    CLEAN + "2024-02-30,Lamp,5": '"2024-02-30" is not a date',
    CLEAN + "Q2 2024,Lamp,5": "another kind of period",
    CLEAN + "2024-03-01,Lamp,1.2k": '"1.2k" is not an amount',
    CLEAN + ",Lamp,5": "Line 6 has no date",
    CLEAN + ",,5": "Line 6 has amounts with no label",
    CLEAN + "2024-03-01;Lamp;5": "another separator",
    CLEAN + "2024-03-01 Lamp 5": "another separator",
    "Month\tSales\n2024-01\t5\n2024-02,6": "another separator",
    WIDE + "Desk\t5\t6": "another separator",
    "Item,2022,2023\nA,1,2\n\nItem,2024,2025\nA,3,4": "Line 4 begins a second table",
    CLEAN.replace("Stool", '"Stool', 1): "Line 3: a quotation mark is never closed",
    CLEAN + "\0": "NUL characters",
    "Date,Sales" + ",x" * 999 + "\n2024-01,5": "over 1,000 columns",
    " " * (MAX_CHARACTERS + 1): "over 500,000 characters",
}
# A table, its total, and each question's options, with 1 for those that are chosen.
TOTALS = [
    (
        "Date|Sales Order|Product|Amount;2024-01-05|10001|Lamp|300.00;2024-02-05|10002|Desk|900.00",
        1200,
        {"Sales Order": 0, "Amount": 1},
    ),
    ("Month|Amount|YTD Sales;2024-01|100|100;2024-02|200|300", 300, {"Amount": 1, "YTD Sales": 0}),
    (
        "Month|Online Sales|Retail|Wholesale;2024-01|100|200|300;2024-02|110|210|310",
        1230,
        {"Online Sales": 1, "Retail": 1, "Wholesale": 1},
    ),
    (
        "Month|Gross|Refunds|Net;2024-01|1000|100|900;2024-02|1200|200|1000",
        1900,
        {"Gross": 0, "Refunds": 0, "Net": 1},
    ),
    ("Month|Amount;2024-01|1,200;2024-02|950;2024-03|12,500", 14650),
    ("Month|Amount;2024-01|1.200;2024-02|950;2024-03|12.500", 14650),
    ("Date|Quantity|Unit Price|Total Price;2024-01-05|2|10.00|20.00;2024-02-05|3|10.00|30.00", 50),
    ("Date|Qty|Price|Paid;2024-01|2|10|20;2024-02|3|10|30;Total|5|20|50", 50),
    ("Date|Qty|Price|Paid;2024-01|2|10|18", 18, {"Qty": 0, "Price": 0, "Paid": 1}),
    ("Date|Sales|Rate|Fee;2024-01|100|0.1|10", 100, {"Sales": 1, "Rate": 0, "Fee": 0}),
    ("Date|Sales|Sales;2024-01|5|6", 6, {"Sales (column 2)": 0, "Sales (column 3)": 1}),
    ("Item|Jan|Feb|Q1;Lamp|1|2|3", 3, {"Jan": 1, "Feb": 1, "Q1": 0}),
    ("Product|Jan|Feb;Colgate Total|10|20;Dim Sum|10|20;Lamp|1|2;Total|21|42", 63),
    ("Product|Jan|Feb;Lamp|1|2;Total Gym|5|5;Dim Sum|30|40;Colgate Total|10|20", 113),
    ("Month|Product|Sales;Jan|Colgate Total|10;Jan|Dim Sum|20;Feb|Dim Sum|30", 60),
    (
        "Item|Jan|Feb;A|1|2;B|3|4;North total|4|6;C|5|5;South total|5|5",
        20,
        {"North total": 0, "South total": 0},
    ),
    ("Item|Jan|Feb;A|1|2;B|3|4;Dim Sum|4|6", 20, {"Dim Sum": 1}),
    ("Item|Jan|Feb;A|1|2;B|3|4;Totaal|4|6", 10, {"Totaal": 0}),
    ("Item|Jan|Feb;North;A|1|2;B|3|4;North Total|5|6", 10, {"North Total": 0}),
    ("Item|Jan|Feb;East total|400|601;A|100|200;B|300|400", 1000, {"East total": 0}),
    ("Month|Item|Sales;Jan|A|1;Jan|Subtotal|1;Feb|A|2;Feb|Subtotal|2", 3, {"Subtotal": 0}),
    ("Month|Item|Rating|Sales;Jan|A|Average|1;Feb|A|Good|2", 3, {"Average": 1}),
    ("Item|Jan|Feb;All Stars|1|2;B|3|4;Total|4|6;Growth|5|6", 10, {"Growth": 0}),
    ("Item|Jan|Feb|Total;A|1|2|3;B|3|5|8", 11),
    ("SKU|Jan|Feb;701|1|2;702|3|5", 11),
    ("Item|Jan|Feb|Stock;A|1|2|90", 3, {"Jan": 1, "Feb": 1, "Stock": 0}),
    (
        "Month|Item|Sales;Jan|A|5;Jan|B|6;Jan||11;Feb|A|1;Feb|B|2;Feb||3",
        14,
        {"Rows with no item that equal the sum above them": 0},
    ),
    ("Month|Item|Sales;Jan|A|5;Jan|B|6;Jan||4", 15),
    ("Item|Jan|Feb;Sales;A|10|20;B|5|5;Costs;Rent|3|4", 40, {'Rows under "Costs"': 0}),
    ("Month|Order Value;Jan|1;Feb|2", 3),
    ("Month|Sales 2024;Jan|1;Feb|2", 3),
    ("|Jan|Feb;Gross|10|12;Refunds|1|2;Net|9|10", 19, {"Gross": 0, "Refunds": 0, "Net": 1}),
]


class SalesTable(unittest.TestCase):
    def test_every_spelling_gives_the_clean_result(self):
        for text in SAME:
            with self.subTest(text):
                self.assertEqual(analyze(text), {**EXPECTED, "columns": ANY, "notes": []})

    def test_what_is_not_counted_is_noted(self):
        for text, note in NOTED.items():
            with self.subTest(text):
                report = analyze(text)
                self.assertIn(note, " ".join(report.pop("notes")))
                self.assertEqual(report, {**EXPECTED, "columns": ANY})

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

    def test_it_asks_only_where_the_table_does_not_say(self):
        for text, total, *answers in TOTALS:
            with self.subTest(text):
                self.assertEqual(analyze(pasted(text), *answers)["total"], f"{total}.00")

    def test_it_says_what_was_summed_and_left_out(self):
        text = "Month,Lamp,Stool,Staff\n2024-01,1200.5,300,2\n2024-02,1800.75,-50,2"
        self.assertEqual(
            analyze(text, {"Lamp": 1, "Stool": 1, "Staff": 0}),
            {**EXPECTED, "columns": ["Lamp", "Stool"], "notes": ['Columns not used: "Staff".']},
        )
        self.assertEqual(
            analyze(WIDE + "Costs,5,6", {"Costs": 0})["notes"],
            ['Line 4 was left out by you, and is not counted: "Costs 5 6".'],
        )

    def test_an_unreadable_amount_does_not_leave_the_quantity_to_be_summed(self):
        for name, cell in ("Sales", "about 5"), ("Sales", ""), ("Paid", "Rs 5"), ("Paid", "1.2k"):
            with self.subTest(cell), self.assertRaisesRegex(TableError, "not an amount|no row"):
                analyze(f"Date,Qty,{name}\n2024-01,2,{cell}", {"Qty": 0, name: 1})

    def test_a_lone_column_of_ids_is_not_summed_unasked(self):
        for name in "Order ID", "Sales Order", "invoice_no":
            with self.subTest(name), self.assertRaisesRegex(TableError, "no column of sales"):
                analyze(f"Date,{name}\n2024-01-05,10001", {name: 0})

    def test_a_month_that_cannot_be_read_is_not_left_out_unasked(self):
        with self.assertRaisesRegex(TableError, 'Line 1: "Gen" is not a date'):
            analyze("Item,Gen,Feb,Mar,Mag\nA,1,2,3,4", {"Gen": 1, "Feb": 1, "Mar": 1, "Mag": 1})

    def test_prose_is_no_table(self):
        for text in ("", "Q3 sales fell 12%", "Hi, Sam\nIn May, sales fell, badly", "Date,Sales"):
            self.assertIsNone(analyze(text))


if __name__ == "__main__":
    unittest.main()
