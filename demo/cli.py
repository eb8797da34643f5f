"""The `impasto` command."""

import sys
from collections.abc import Callable

import typer

from core.errors import ImpastoError, explain
from demo.commands import finding, painting, serving
from demo.commands.terminal import say

cli = typer.Typer(
    help="A private studio for your own photos: paint them, learn new styles, and find them by words.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
_COMMANDS: list[Callable[..., None]] = [
    serving.serve,
    painting.styles,
    painting.stylize,
    painting.train,
    painting.export,
]
_COMMANDS += [finding.index, finding.search, finding.similar, finding.tag, finding.train_devise]
for command in _COMMANDS:  # a query may begin with a minus
    cli.command(context_settings={"ignore_unknown_options": command is finding.search})(command)


def main() -> None:
    sys.stdout.reconfigure(errors="surrogateescape")  # type: ignore[union-attr]  # file names come out as they are
    try:
        cli()
    except (ImpastoError, OSError) as error:
        say(explain(error))
        sys.exit(1)


if __name__ == "__main__":
    main()
