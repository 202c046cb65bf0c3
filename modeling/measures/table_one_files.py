"""Table 1 as a Word document, a CSV file or a LaTeX table."""

import io
from collections.abc import Callable

from modeling.measures.table_one import Line, TableOne
from studies.exports.spreadsheets import write_csv

TITLE = "Table 1. Participants"
_IN_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "–": "--", "\n": " "}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"}
)


def as_csv(table: TableOne) -> bytes:
    text = io.StringIO()
    lines = [[line.label, *(line.cells or [""] * (len(table.header) - 1))] for line in table.lines]
    write_csv([["Characteristic", *table.header[1:]], *lines], text)
    return text.getvalue().encode("utf-8-sig")


def as_latex(table: TableOne) -> bytes:
    """It needs the package booktabs."""

    def row(line: Line) -> str:
        label = line.label.translate(_IN_LATEX)
        if line.is_heading:
            return rf"\midrule \multicolumn{{{len(table.header)}}}{{l}}{{\textbf{{{label}}}}} \\"
        cells = [rf"\quad {label}" if line.is_indented else label, *(cell.translate(_IN_LATEX) for cell in line.cells)]
        return " & ".join(cells) + r" \\"

    parts = [
        r"\begin{table}",
        r"\centering",
        r"\caption{Participants}",
        rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
        r"\toprule",
        row(Line("", table.header[1:])),
        r"\midrule",
        *map(row, table.lines),
        r"\bottomrule",
        r"\end{tabular}",
        rf"\par\smallskip{{\footnotesize {table.note.translate(_IN_LATEX)}}}",
        r"\end{table}",
    ]
    return ("\n".join(parts) + "\n").encode()


def as_word(table: TableOne) -> bytes:
    from docx import Document
    from docx.enum.text import WD_ALIGN_PARAGRAPH
    from docx.shared import Pt

    document = Document()
    document.core_properties.author = document.core_properties.comments = ""
    document.add_paragraph().add_run(TITLE).bold = True
    grid = document.add_table(0, len(table.header), "Table Grid")
    for number, line in enumerate([Line("", table.header[1:]), *table.lines]):
        label, *cells = (cell.paragraphs[0] for cell in grid.add_row().cells)
        label.add_run(_printable(line.label)).bold = line.is_heading
        label.paragraph_format.left_indent = Pt(12 if line.is_indented else 0)
        for paragraph, text in zip(cells, line.cells, strict=False):
            paragraph.add_run(_printable(text)).bold = number == 0
            paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    document.add_paragraph().add_run(table.note).font.size = Pt(9)
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def _printable(text: str) -> str:
    """XML has no place for control characters."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


WRITERS: dict[str, Callable[[TableOne], bytes]] = {"docx": as_word, "csv": as_csv, "tex": as_latex}
