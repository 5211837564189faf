"""Printing a run's figures as Markdown."""

from benchmarks import goals
from benchmarks.desk import key_of
from benchmarks.harness import commands
from benchmarks.pages import FIRST_VIEW, RELOADED
from tahsil.server.app import load_routes


def untimed(figures):
    """The routes and commands that no figure covers."""
    covered = {each.covers for each in figures if not each.problem}
    return [name for name in (*map(key_of, load_routes()), *commands()) if name not in covered]


def _time(figure):
    if figure.problem:
        return figure.problem.partition(",")[0]
    seconds = figure.seconds
    return f"{seconds:,.1f} s" if seconds >= 10 else f"{seconds * 1000:,.{int(seconds < 0.1)}f} ms"


def _print(title, header, lines, numeric):
    print(f"## {title}\n\n| {' | '.join(header)} |")
    print("|" + "".join("--:|" if place in numeric else "---|" for place in range(len(header))))
    for cells in lines:
        print(f"| {' | '.join(cell.replace('|', '/') for cell in cells)} |")
    print()


def _adds_nothing(row, figures):
    """A page's first view, or its reloading, that takes about as long as its usual view."""
    last = row.last
    for ending, margin_seconds in ((FIRST_VIEW, 0.1), (RELOADED, 0.005)):
        if last.name.endswith(ending) and not last.problem:
            usual = figures.find(last.name.removesuffix(ending), last.engine, last.size)
            return usual and abs(last.seconds - usual.seconds) < usual.seconds / 4 + margin_seconds
    return False


def _cells(row, sizes):
    by_size, measured = {each.size: each for each in row.figures}, row.measured
    peak = measured and measured[-1].megabytes
    growth = ""
    if len(measured) > 1:
        growth = f"{measured[-1].seconds / measured[0].seconds:,.1f}×"
    if len(measured) > 2:
        growth += f", last step {measured[-1].seconds / measured[-2].seconds:,.1f}×"
    notes = dict.fromkeys(each.problem or each.note for each in row.figures)
    return (
        row.last.name,
        row.last.engine,
        *(_time(by_size[size]) if size in by_size else "" for size in sizes),
        f"{peak:.0f} MB" if peak else "",
        growth,
        goals.LABELS[row.goal],
        "; ".join(filter(None, (row.verdict, *notes))),
    )


def _baseline_cells(figure):
    return (
        figure.name,
        figure.engine,
        _time(figure),
        f"{figure.rate:,.1f}" if figure.count else "",
        f"{figure.megabytes:.0f} MB" if figure.megabytes else "",
        figure.problem or figure.note,
    )


def print_all(figures):
    rows = [row for row in goals.rows(figures) if not _adds_nothing(row, figures)]
    header = ("Work", "Goal", "Tahsil", "Peer", "Ratio", "Verdict")
    _print("Goals", header, goals.summary(figures, rows), range(2, 5))
    header = ("Work", "Engine", "Time", "A second", "Memory", "Note")
    fixed = (_baseline_cells(each) for each in figures if not each.size)
    _print("Peers, and work that has no seeded book", header, fixed, range(2, 5))
    sizes = sorted({each.size for each in figures if each.size})
    header = ("Work", "Engine", *(f"{n:,}" for n in sizes), "Memory", "Growth", "Goal", "Verdict")
    lines = (_cells(row, sizes) for row in rows)
    _print(
        "Everything, worst first; each page just after a payment",
        header,
        lines,
        range(2, len(sizes) + 4),
    )
    print("## Not timed\n")
    print("\n".join(f"- `{name}`" for name in untimed(figures)) or "No route and no command.")
