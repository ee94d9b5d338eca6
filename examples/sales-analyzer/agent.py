"""Serve it with `python3 -m paperclip_protocol serve FOLDER`, which skips files that begin `_`."""

from _report import Report, analyze
from _rows import TableError

from paperclip_protocol import AgentError, Partial, Run, paperclip_action

NO_TABLE = (
    "No sales table was found. Paste a header such as Date, Product, Sales, "
    "or Product, Jan 2024, Feb 2024, with rows of figures below it."
)


@paperclip_action("analyze_report", idempotent=True)
def analyze_report(text: str, run: Run) -> Report | Partial:
    """Totals, change by period and top movers, from a pasted sales table."""
    run.progress(10, "Reading the table")
    try:
        report = analyze(text)
    except TableError as error:
        raise AgentError(str(error), code="invalid_payload") from error
    return report or Partial({"periods": [], "top_movers": [], "notes": []}, reason=NO_TABLE)
