import re

from tests.docs.pages import PAGES, prose
from tests.support.project import REPO


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    links = [
        (page, target)
        for page in PAGES
        for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
        if "://" not in target
    ]
    broken = []
    for page, target in links:
        path, _, anchor = target.partition("#")
        file = page.parent / path if path else page
        if not file.exists() or (anchor and anchor not in anchors(file)):
            broken.append(f"{page.name}: {target}")
    assert links
    assert not broken


def test_the_index_leads_to_every_page():
    index = REPO / "docs/README.md"
    listed = {index.parent / target for target in re.findall(r"\]\(([^)#]+)", prose(index))}
    assert set(PAGES) - listed == {index, REPO / "README.md"}
