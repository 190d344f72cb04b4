"""The outcome of a check. `contents` has the facts, and `text` and `page` present them."""

from ptoref.trace.report.contents import Contents, Difference, Differs, Distinct, Verdict, same
from ptoref.trace.report.text import text_of
from ptoref.trace.report.wording import counted

__all__ = ["Difference", "Differs", "Distinct", "Mismatch", "Report", "Verdict", "counted", "same"]


class Report(Contents):
    """It is true only if the trace passed."""

    def to_html(self) -> str:
        """One self-contained page."""
        from ptoref.trace.report.page import page_of

        return page_of(self)

    def __repr__(self) -> str:
        return f"<Report {self.verdict}: {self.message}>"

    def __str__(self) -> str:
        return text_of(self)


class Mismatch(AssertionError):
    """The trace does not pass. Its text is the report."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report
