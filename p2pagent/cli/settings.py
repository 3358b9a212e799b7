import click

from p2pagent.cli.output import json_option, print_json, print_table


@click.command()
@json_option
@click.pass_obj
def settings(home: str | None, as_json: bool) -> None:
    """List the settings in force, and where each comes from."""
    from p2pagent.settings.schema import KNOWN
    from p2pagent.settings.text import toml_value
    from p2pagent.storage.home import Home

    opened = Home(home)
    values = {name: opened.settings.value_of(name) for name in KNOWN}
    if as_json:
        print_json({"settings": values})
    else:
        rows = (
            [name, toml_value(value), "you" if name in opened.settings.given else ""] for name, value in values.items()
        )
        print_table(["setting", "value", "set by"], rows)


COMMANDS = [settings]
