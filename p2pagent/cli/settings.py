import click

from p2pagent.cli.library import open_library
from p2pagent.cli.output import json_option, print_json, print_table


@click.command()
@json_option
def settings(as_json: bool) -> None:
    """List the settings in force, and where each comes from."""
    from p2pagent.settings.schema import KNOWN
    from p2pagent.settings.text import toml_value

    memory = open_library().agent.memory
    values = {name: memory.settings.value_of(name) for name in KNOWN}
    origins = dict.fromkeys(memory.tuned, "tuning") | dict.fromkeys(memory.settings.given, "you")
    if as_json:
        print_json({"settings": values})
    else:
        rows = ([name, toml_value(value), origins.get(name, "")] for name, value in values.items())
        print_table(["setting", "value", "set by"], rows)


COMMANDS = [settings]
