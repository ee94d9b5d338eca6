"""Serve it with `python3 -m paperclip_protocol serve FOLDER`, which skips files that begin `_`."""

from typing import Any, Literal

from _report import Report, analyze
from _rows import TableError

from paperclip_protocol import AgentError, Partial, Run, paperclip_action

NO_TABLE = (
    'No sales table was found. Paste a header such as "Date, Product, Sales" '
    'or "Product, Jan 2024, Feb 2024", with rows of figures below it.'
)


@paperclip_action("analyze_report", idempotent=True, durable=True)
def analyze_report(text: str, run: Run) -> Report | Partial:
    """Totals, change by period and top movers, from a pasted sales table."""

    def ask(question: str, options: list[str]) -> list[str]:
        # The hint becomes the question's schema, so the gateway refuses any other answer.
        option: Any = Literal[tuple(options)]
        return list(run.ask(question, list[option]))

    run.progress(10, "Reading the table")
    try:
        report = analyze(text, ask)
    except TableError as error:
        raise AgentError(str(error), code="invalid_payload") from error
    return report or Partial({"periods": [], "top_movers": [], "notes": []}, reason=NO_TABLE)
