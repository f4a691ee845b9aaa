"""A flag that takes one value keeps the last that it is given. Say so, for every command."""

from collections import Counter
from contextlib import suppress
from typing import Any

from typer.core import TyperGroup

from sparselift._errors import warn


class WarnsOfRepeats(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        resolved = super().resolve_command(ctx, args)
        command: Any = resolved[1]
        rest, given = list(resolved[2]), []
        while rest and rest[0] in getattr(command, "commands", ()):
            command = command.commands[rest.pop(0)]
        with suppress(Exception):  # The command's own parse reports bad usage.
            given = command.make_parser(command.context_class(command, ctx)).parse_args(rest)[2]
        for option, count in Counter(given).items():
            if count > 1 and not option.multiple and (option.secondary_opts or not option.is_flag):
                flag = "/".join([max(option.opts, key=len), *option.secondary_opts])
                warn(f"{flag} takes one value, and was given {count}. Only the last one counts.")
        return resolved
