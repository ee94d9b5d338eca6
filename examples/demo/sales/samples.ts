/** Invented figures. The first three are one table, saved in three ways. */
export const SAMPLES = {
  'A clean CSV file': `Date,Product,Sales
2024-01-31,Desk lamp,4210.50
2024-01-31,Bookcase,12890.00
2024-01-31,Stool,980.00
2024-02-29,Desk lamp,4675.00
2024-02-29,Bookcase,13420.75
2024-02-29,Stool,1260.40
2024-03-31,Desk lamp,6930.10
2024-03-31,Bookcase,9875.00
2024-03-31,Stool,-120.00
`,
  'The same, from a German spreadsheet': `Umsatz im ersten Quartal;;

Datum;Produkt;Umsatz
31.01.2024;Desk lamp;4.210,50 €
31.01.2024;Bookcase;12.890,00 €
31.01.2024;Stool;980,00 €
29.02.2024;Desk lamp;4.675,00 €
29.02.2024;Bookcase;13.420,75 €
29.02.2024;Stool;1.260,40 €
31.03.2024;Desk lamp;6.930,10 €
31.03.2024;Bookcase;9.875,00 €
31.03.2024;Stool;-120,00 €
Summe;;54.121,75 €
`,
  'The same, in Markdown with months across': `| Product   |   Jan 2024 |   Feb 2024 |  Mar 2024 |
| --------- | ---------: | ---------: | --------: |
| Desk lamp |  $4,210.50 |  $4,675.00 | $6,930.10 |
| Bookcase  | $12,890.00 | $13,420.75 | $9,875.00 |
| Stool     |    $980.00 |  $1,260.40 | ($120.00) |
`,
  'Several columns of amounts': `Month,Online,Retail,Wholesale,Year to date
2024-01,4100,8200,3300,15600
2024-02,4650,7900,3850,32000
`,
  'Ambiguous dates': `Date,Product,Sales
01/02/2024,Desk lamp,4675.00
01/03/2024,Desk lamp,6930.10
`,
  'No table': 'Q3 sales fell 12%',
}
