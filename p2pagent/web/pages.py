"""What the pages have in common."""

from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

STATIC = Path(__file__).parent / "static"  # served at /static on the owner's port


def templates_of(package: str) -> Environment:
    """A package's own templates, and `base.html`, which the owner's pages extend."""
    return Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(__package__)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
