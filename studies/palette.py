"""One colour a group, on every page. The hues are Okabe and Ito's, which colour-blind readers can tell apart."""

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#6B4C9A", "#5F6B76")


def colour(position: int) -> str:
    return COLOURS[position % len(COLOURS)]
