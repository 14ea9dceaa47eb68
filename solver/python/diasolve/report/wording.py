"""Numbers and users' text, as a reader wants them."""

import math

PREFIXES = {-4: "p", -3: "n", -2: "µ", -1: "m", 0: "", 1: "k", 2: "M", 3: "G"}


def printable(text: str) -> str:
    """Control characters, and bytes that were not UTF-8, become U+FFFD."""
    return "".join(letter if letter.isprintable() else "\ufffd" for letter in text)


def significant(value: float) -> str:
    """Three digits, and no exponent for a large number."""
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e15 else f"{value:.3g}"


def scientific(value: float) -> str:
    """Two digits, with an exponent unless the number is near 1."""
    if not 0 < value < math.inf or 0.01 <= value < 1000:
        return significant(float(f"{value:.2g}"))
    digits, exponent = f"{value:.1e}".split("e")
    return f"{digits.removesuffix('.0')}e{int(exponent)}"


def scale_for(value: float, unit: str) -> tuple[float, str]:
    """The factor that brings `value` between 1 and 1000, and the unit that it is then in."""
    if not 0 < value < math.inf:
        return 1, unit
    power = max(-4, min(0 if unit == "s" else 3, math.floor(math.log10(value) / 3)))
    return 1000.0 ** -power, PREFIXES[power] + unit


def quantity(value: float, unit: str) -> str:
    factor, scaled_unit = scale_for(value, unit)
    return f"{significant(value * factor)} {scaled_unit}"


def duration(seconds: float) -> str:
    if seconds >= 7200:
        return f"{seconds / 3600:.1f} h"
    return f"{seconds / 60:.1f} min" if seconds >= 120 else quantity(seconds, "s")


def size(count: float) -> str:
    power = min(int(math.log2(count) // 10), 4) if count >= 1 else 0
    return f"{significant(count / 1024 ** power)} {('B', 'KiB', 'MiB', 'GiB', 'TiB')[power]}"


def counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def sentence(text: str) -> str:
    """With a capital and a full stop."""
    return text[:1].upper() + text[1:].rstrip(".") + "."


def ratio(amount: float, whole: float) -> float:
    return amount / whole if whole > 0 else 0.0
