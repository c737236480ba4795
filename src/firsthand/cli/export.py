"""The commands that write a memory in another format."""

from pathlib import Path
from typing import Any

import click

import firsthand
from firsthand.cli.options import (
    PATH,
    date_option,
    hand_option,
    memory_argument,
    output_option,
    overwrite_option,
    recordings_option,
    tags_option,
)
from firsthand.cli.terminal import progress_bar, say
from firsthand.indexing.outcome import name_of_files
from firsthand.query.times import clock

MOST_FILES_NAMED = 4
checked_option = click.option("--checked", is_flag=True, help="Only what a person has checked.")

anonymous_option = click.option(
    "--anonymous", is_flag=True, help="Leave out pictures, paths, file names, the memory's name and clock times."
)


class _CommandListingFormats(click.Command):
    """Ends its help with the formats in the exporters' registry."""

    def format_epilog(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        from firsthand.exporters.registry import FORMATS

        rows = [(f"{format.name} ({format.suffix or 'folder'})", format.description) for format in FORMATS.values()]
        with formatter.section("Formats"):
            formatter.write_dl(rows)


@click.command(cls=_CommandListingFormats)
@memory_argument
@output_option("FILE_OR_FOLDER", "The file to write, or the folder if the format needs several files.")
@click.option("--format", metavar="NAME", help="One of the formats below. Default: by the suffix of the output.")
@recordings_option
@tags_option
@date_option
@click.option(
    "--from",
    "start",
    metavar="TIME",
    help='Only from this time on: seconds or 1:15.5 into each recording, or a date and time: "2026-05-01 14:03".',
)
@click.option("--to", "end", metavar="TIME", help="Only up to this time.")
@click.option("--at", metavar="TIME", help="Only what is under way at this time.")
@click.option("--place", metavar="ID_OR_NAME", help="Only what happened at this place.")
@click.option("--action", metavar="LABEL", help="Only what happened during this action.")
@hand_option
@checked_option
@click.option("--object", metavar="ID_OR_NAME", help="Only this object's interactions.")
@click.option("--text", metavar="WORDS", help='Only the interactions of the thing described, such as "red mug".')
@click.option(
    "--image", multiple=True, type=PATH, metavar="FILE", help="Only those of the thing in a photo. May be repeated."
)
@click.option(
    "--margin", "margin_s", type=float, metavar="SECONDS", help="Episodes: the time before and after. Default: 1."
)
@click.option("--fps", type=int, help="Episodes: frames a second. Default: those of the slowest video, up to 30.")
@click.option(
    "--size", "longest_side", type=int, metavar="PIXELS", help="Episodes: the picture's longest side. Default: 640."
)
@click.option(
    "--skip-cut-off", is_flag=True, default=None, help="Episodes: leave out those whose grasp or release was not seen."
)
@anonymous_option
@overwrite_option
def export(path: Path, output: Path, format: str | None, image: tuple[Path, ...], **options: Any) -> None:
    """Write a memory for another tool, or as video.

    The filters are those of `ask`. An interaction, a visit or an action that overlaps the chosen time is kept whole.
    """
    episode_options = {name: options.pop(name) for name in ("margin_s", "fps", "longest_side", "skip_cut_off")}
    given = {name: value for name, value in episode_options.items() if value is not None}
    episodes = firsthand.EpisodeOptions(**given) if given else None
    _export(path, output, format, image=list(image) or None, episodes=episodes, **options)
    if format and format.lower() == "label-studio" and not options["anonymous"]:
        _explain_serving(path, {name: options[name] for name in ("recording", "tag", "date", "start", "end", "at")})


@click.command()
@memory_argument
@output_option("FILE", "The HTML page to write. The CSV is written beside it.")
@recordings_option
@tags_option
@date_option
@anonymous_option
@checked_option
@overwrite_option
def report(path: Path, output: Path, **options: Any) -> None:
    """Write a page and a CSV on hands, objects and places."""
    _export(path, output, "report", **options)


def _export(path: Path, output: Path, format: str | None, **options: Any) -> None:
    with progress_bar(clock) as advance:
        written = firsthand.open(path).export(
            output,
            format,
            progress=lambda step: advance(name_of_files(step.files), step.done_s, step.total_s),
            **options,
        )
    if len(written) > MOST_FILES_NAMED:
        say(f"Wrote {len(written)} files in {output}")
    else:
        say(f"Wrote {', '.join(map(str, written))}")


def _explain_serving(path: Path, recording_filters: dict[str, Any]) -> None:
    """Say how to start Label Studio so that it finds the videos."""
    from firsthand.exporters.served_files import served_files
    from firsthand.query.search.matching import Search
    from firsthand.query.selection import Filters, select

    exported = select(Search(path), Filters(**recording_filters)).timeline.recordings
    for line in served_files(exported).instructions():
        say(line)
