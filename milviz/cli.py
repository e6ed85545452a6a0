"""The `milviz` command."""

import sys
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from milviz.datasets.samples import APP_FOLDER
from milviz.errors import InputError

if TYPE_CHECKING:
    from milviz.readers import Reading

USAGE = """usage: milviz [FILE or FOLDER ...] [Streamlit options]

Starts the dashboard. The files together are one dataset, which it opens on.
Options such as --server.port 8600 go to Streamlit; `streamlit run --help` lists them."""


@dataclass
class Launch:
    """The files named on the command line: the only paths that the server ever reads for a visitor."""

    paths: list[str] = field(default_factory=list)
    reading: "Reading | None" = None


launch = Launch()


def split_arguments(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Paths and options. Every Streamlit option takes a value."""
    paths, options = [], []
    remaining = iter(arguments)
    for argument in remaining:
        if not argument.startswith("--"):
            paths.append(argument)
        else:
            options.append(argument if "=" in argument else f"{argument}={next(remaining, '')}")
    return paths, options


def main() -> None:
    if {"-h", "--help"} & set(sys.argv[1:]):
        print(USAGE)
        return
    launch.paths, options = split_arguments(sys.argv[1:])
    if launch.paths:
        from milviz.readers import read_apart

        try:
            launch.reading = read_apart([], launch.paths, {})
        except InputError as error:
            sys.exit(f"milviz: {error}")
    from streamlit.web.cli import main as streamlit

    streamlit(["run", str(APP_FOLDER / "app.py"), *options], prog_name="streamlit")
