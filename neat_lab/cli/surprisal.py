"""``evaluate.py surprisal``: print each word's surprisal and the measures made from it."""

from pathlib import Path

from neat_env import InputError
from neat_lab.cli.options.measures import ReadingOptions
from neat_lab.cli.options.surprisal import Options
from neat_lab.frames import write_csv
from neat_lab.surprisal import surprisal


def main(options: Options, command: list[str]) -> None:
    """Print the table as CSV."""
    arguments, defaults = dict(vars(options)), vars(ReadingOptions())
    changed = [name for name, default in defaults.items() if arguments.pop(name) != default]
    if options.fixations not in (None, "neat"):
        from neat_lab.cli.measures import open_corpus

        arguments["fixations"] = open_corpus(Path(arguments["fixations"]), options)
    elif changed:
        raise InputError(
            f"the option for {changed[0].replace('_', ' ')} is about people's --fixations, and there are none"
        )
    write_csv(surprisal(arguments.pop("file"), **arguments))
