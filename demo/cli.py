"""The `impasto` command."""

import sys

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
for command in (serving.serve, painting.styles, painting.stylize, painting.train, painting.export, finding.index):
    cli.command()(command)
cli.command(context_settings={"ignore_unknown_options": True})(finding.search)  # a query may begin with a minus
for command in (finding.similar, finding.tag, finding.train_devise):
    cli.command()(command)


def main() -> None:
    sys.stdout.reconfigure(errors="surrogateescape")  # type: ignore[union-attr]  # file names come out as they are
    try:
        cli()
    except (ImpastoError, OSError) as error:
        say(explain(error))
        sys.exit(1)


if __name__ == "__main__":
    main()
