"""The HTML page that `ptoref regress --html` writes."""

from html.parser import HTMLParser

from tests.trace.samples import cli
from tests.trace.test_regress import manifest  # noqa: F401 (It is a fixture.)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.ids, self.links, self.text = [], [], [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.ids += [value for name, value in attributes if name == "id"]
        self.links += [value for name, value in attributes if name == "href"]

    def handle_data(self, data):
        self.text += data


def test_each_failure_links_to_its_report_and_text_stays_text(manifest, tmp_path):  # noqa: F811
    odd = manifest.with_name("<script>&.jsonl")
    odd.write_text(manifest.read_text() + '{"program": "<b>", "trace": "\\"><img>", "options": "--entry <u>"}\n')
    assert cli("regress", odd, "--html", tmp_path / "all.html").exit_code == 1
    page = Page((tmp_path / "all.html").read_text())
    assert page.tags.count("section") == page.tags.count("li") == 8 and page.tags.count("svg") == 2
    assert sorted(page.links) == sorted(f"#{name}" for name in page.ids) and len(set(page.ids)) == 16
    assert not {"script", "b", "img", "u"} & set(page.tags)
    for words in ("<script>&.jsonl: 1 passed, 4 failed, 4 could not", "TMUL: 2 pairs", "1 ULP", '"><img>', "scalar<&"):
        assert words in page.text
