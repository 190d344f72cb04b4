"""The manual's links, counts and fences."""

import re
from urllib.parse import urlsplit

import pytest

from ptoref import isa
from tests.manual.pages import PAGES, ROOT, blocks_of, prose_of, text_of


def anchors(path):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(path))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_somewhere(page):
    def is_broken(link):
        path = ((ROOT / page).parent / link.path) if link.path else ROOT / page
        return not path.exists() or (link.fragment and link.fragment not in anchors(path))

    links = map(urlsplit, re.findall(r"\]\(([\w./#-]+)\)", prose_of(page)))
    assert [link.geturl() for link in links if is_broken(link)] == []


def test_the_readme_links_every_page():
    assert [page for page in PAGES if page.startswith("docs/") and f"]({page}" not in text_of("README.md")] == []


@pytest.mark.parametrize("page", PAGES)
def test_no_command_hides_from_the_tests(page):
    """Only a block in one of these languages is run."""
    unrun = [block for block in blocks_of(page) if block.language not in ("sh", "console", "python", "pycon")]
    assert [block.text for block in unrun if re.search(r"(?m)^(\$|ptoref|python|make|pip) [a-z.-]", block.text)] == []


def test_the_readme_counts_what_the_catalogs_have():
    release = isa.load()
    counts = f"{len(release.tile_operations)} tile operations and {len(release.forms)} instruction forms"
    assert counts in " ".join(text_of("README.md").split())
