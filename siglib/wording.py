"""Phrases that the pages and the command line share."""


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def percent(share: float) -> str:
    return "none seen" if share == 0 else "under 0.1%" if share < 0.001 else f"{share:.1%}"
