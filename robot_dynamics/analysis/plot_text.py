"""Users' names in plots."""


def literal(text: str) -> str:
    """Return text that Matplotlib will not read as a formula."""
    return text.replace("$", r"\$")
