"""Pages, tables and charts, in which every plain string is text. Only `tag` makes markup."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import groupby

from dynobox.frozen import frozen
from dynobox.text import inert

_STYLE = """
:root{color-scheme:light dark;--bg:#fff;--fg:#1c2128;--dim:#59636e;--rule:#d5dae0;--line:#0b62c4;
--good:#17753a;--bad:#c4232f;--warn:#8f5c00}
@media(prefers-color-scheme:dark){:root{--bg:#12161c;--fg:#e4e9ef;--dim:#9aa5b1;--rule:#343c46;
--line:#63adff;--good:#55c779;--bad:#ff8585;--warn:#e3b341}}
body{font:15px/1.45 system-ui,sans-serif;background:var(--bg);color:var(--fg);max-width:72rem;
margin:auto;padding:1rem 1.5rem 3rem;overflow-wrap:anywhere}
h2{border-top:1px solid var(--rule);padding-top:1rem}a{color:var(--line)}
.charts{display:grid;grid-template-columns:repeat(auto-fit,minmax(17rem,1fr));gap:1.5rem}
figure{margin:0;display:grid;align-content:space-between}
figcaption b{display:block;font-size:1.15rem}h2+p{margin-top:-.4rem}
svg{width:100%;max-width:30rem}svg text{fill:var(--dim);font-size:11px}svg line{stroke:var(--rule)}
polyline{fill:none;stroke:var(--line);stroke-width:2}circle{fill:var(--line)}
circle.partial{fill:var(--bg);stroke:var(--warn);stroke-width:2}
svg text.gap{fill:var(--warn);font-weight:700}
table{border-collapse:collapse;width:100%;margin:.75rem 0}tr{border-bottom:1px solid var(--rule)}
th,td{text-align:left;vertical-align:top;padding:.3rem .9rem .3rem 0;min-width:7.5em}
td a{white-space:nowrap}
@media(max-width:58rem){body{padding:.5rem 1rem 2rem}thead{position:absolute;clip-path:inset(50%)}
table,tbody{display:block}tr{display:flex;flex-wrap:wrap;gap:0 1rem;padding:.45rem 0}
th,td{padding:0;min-width:0}td:empty{display:none}td:first-child{font-weight:600}
td+td::before{content:attr(data-label) " ";color:var(--dim)}}
th,.note{color:var(--dim)}.passed{color:var(--good)}.failed{color:var(--bad)}.unfinished,.limited{color:var(--warn)}
"""
_HEAD = (
    '<!doctype html><html lang="en"><head><meta charset="utf-8">'
    '<meta name="viewport" content="width=device-width,initial-scale=1">'
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">"
    f"<style>{_STYLE}</style>"
)
LEFT, RIGHT, TOP, BOTTOM = 56, 330, 10, 110


class Markup(str):
    __slots__ = ()


def tag(name: str, *children: str, **attributes: object) -> Markup:
    """`class_` and `text_anchor` stand for `class` and `text-anchor`."""
    pairs = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(inert(str(value)))}"'
        for key, value in attributes.items()
    )
    inner = "".join(each if isinstance(each, Markup) else escape(inert(each)) for each in children)
    return Markup(f"<{name}{pairs}>{inner}</{name}>")


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> Markup:
    head = tag("tr", *(tag("th", each, scope="col") for each in heading))
    # On a narrow screen a row wraps, and each value shows its own label.
    body = (
        tag("tr", *(tag("td", x, data_label=y) for x, y in zip(row, heading, strict=True))) for row in rows
    )
    return tag("table", tag("thead", head), tag("tbody", *body))


def page(title: str, *body: str) -> str:
    return f"{_HEAD}{tag('title', title)}</head>{tag('body', tag('main', tag('h1', title), *body))}</html>\n"


@frozen
class Dot:
    value: float | None  # None breaks the line; it is never drawn as 0
    words: str
    when: str
    link: str
    partial: bool = False  # hollow
    aside: bool = False  # of another part of the target than its neighbours, so the line passes it by


def chart(title: str, headline: str, dots: Sequence[Dot], top: float, ends: tuple[str, str]) -> Markup:
    """A line in inline SVG, with one step for each run. `ends` are the labels of 0 and of `top`."""
    step = (RIGHT - LEFT) / max(len(dots) - 1, 1)
    placed = [
        (dot, round(LEFT + index * step, 1), round(BOTTOM - (dot.value or 0) / top * (BOTTOM - TOP), 1))
        for index, dot in enumerate(dots)
    ]
    parts = [tag("text", dots[0].when, x=LEFT - 6, y=BOTTOM + 22)]
    if len(dots) > 1:
        parts.append(tag("text", dots[-1].when, x=RIGHT + 6, y=BOTTOM + 22, text_anchor="end"))
    for level, label in zip((BOTTOM, TOP), ends, strict=True):
        parts.append(tag("line", x1=LEFT, x2=RIGHT, y1=level, y2=level))
        parts.append(tag("text", label, x=LEFT - 8, y=level + 4, text_anchor="end"))
    for known, stretch in groupby(
        (x for x in placed if not x[0].aside), lambda each: each[0].value is not None
    ):
        if known:
            parts.append(tag("polyline", points=" ".join(f"{x},{y}" for _, x, y in stretch)))
    for dot, x, y in placed:
        mark = (
            tag("text", "?", x=x, y=(TOP + BOTTOM) // 2, text_anchor="middle", class_="gap")
            if dot.value is None
            else tag("circle", cx=x, cy=y, r=3, class_="partial" if dot.partial else "whole")
        )
        # The table of runs has the same links, for the keyboard.
        parts.append(tag("a", tag("title", f"{dot.when}: {dot.words}"), mark, href=dot.link, tabindex=-1))
    return tag(
        "figure",
        tag("figcaption", title, tag("b", headline)),
        tag("svg", *parts, viewBox="0 0 340 138", role="img", aria_label=f"{title} over time"),
    )
