"""Numbers as a reader wants them."""


def _figure(value: float) -> str:
    """Three significant digits, or all that come before the point."""
    return f"{value:.{2 if value < 9.995 else 1 if value < 99.95 else 0}f}"


def duration(seconds: float) -> str:
    unit, scale = ("s", 1.0) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{_figure(seconds * scale)} {unit}"


def ratio(value: float | None) -> str:
    return "" if value is None else f"{_figure(value)}x"


def mebibytes(size: int) -> str:
    return f"{_figure(size / 2**20)} MiB"
