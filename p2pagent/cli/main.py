import pkgutil
from importlib import import_module
from typing import Any

import click

from p2pagent import cli
from p2pagent.documents.printing import printable
from p2pagent.errors import UserError


class _Program(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(printable(str(error))) from None


@click.group(cls=_Program, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.option("--home", metavar="DIR", help="The agent's data folder.  [default: $P2PAGENT_HOME, or ~/.p2pagent]")
@click.version_option(package_name="p2pagent")
@click.pass_context
def main(context: click.Context, home: str | None) -> None:
    """Recommendations for digital libraries and their readers, with no central party."""
    context.obj = home


for module in pkgutil.iter_modules(cli.__path__):
    if module.name != "main":
        for command in getattr(import_module(f"{cli.__name__}.{module.name}"), "COMMANDS", ()):
            main.add_command(command)
