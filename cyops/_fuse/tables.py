"""Tables for a terminal and for a notebook. The first row is the header."""

from collections.abc import Container, Sequence

Rows = Sequence[Sequence[str]]


def text_table(rows: Rows, right: Container[int] = ()) -> str:
    """Aligned text. `right` has the numbers of the columns that are aligned to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.rjust if at in right else str.ljust for at in range(len(widths))]
    return "\n".join(
        "  ".join(pads[at](cell, widths[at]) for at, cell in enumerate(row)).rstrip()
        for row in rows
    )


def html_table(rows: Rows, right: Container[int] = ()) -> str:
    """As `text_table`, in HTML, with all text escaped."""
    from html import escape  # which a script's folder may hide, and no script needs

    def line(row: Sequence[str], tag: str) -> str:
        cells = (
            f'<{tag} style="text-align: {"right" if at in right else "left"}">{escape(x)}</{tag}>'
            for at, x in enumerate(row)
        )
        return f"<tr>{''.join(cells)}</tr>"

    head, body = line(rows[0], "th"), "".join(line(row, "td") for row in rows[1:])
    # Without these classes, a notebook typesets what stands between two dollar signs.
    classes = "tex2jax_ignore mathjax_ignore"
    return f'<table class="{classes}"><thead>{head}</thead><tbody>{body}</tbody></table>'
