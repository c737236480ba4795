"""The commands that write a memory in another format."""

from pathlib import Path

import click

import firsthand
from firsthand.cli.options import memory_argument, output_option, overwrite_option
from firsthand.cli.terminal import progress_bar, say
from firsthand.indexing.outcome import name_of_files
from firsthand.query.times import clock

MOST_FILES_NAMED = 4

recording_option = click.option("--recording", metavar="ID_OR_FILE", help="Only this recording. Default: all.")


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
@recording_option
@click.option("--object", metavar="ID_OR_NAME", help="Only this object's interactions.")
@overwrite_option
def export(
    path: Path, output: Path, format: str | None, recording: str | None, object: str | None, overwrite: bool
) -> None:
    """Write a memory for another tool, or as video."""
    _export(path, output, format, recording, object, overwrite)
    if format and format.lower() == "label-studio":
        _explain_serving(path, recording)


@click.command()
@memory_argument
@output_option("FILE", "The HTML page to write. The CSV is written beside it.")
@recording_option
@overwrite_option
def report(path: Path, output: Path, recording: str | None, overwrite: bool) -> None:
    """Write a page and a CSV on hands, objects and places."""
    _export(path, output, "report", recording, None, overwrite)


def _export(
    path: Path, output: Path, format: str | None, recording: str | None, object: str | None, overwrite: bool
) -> None:
    with progress_bar(clock) as advance:
        written = firsthand.open(path).export(
            output,
            format,
            recording=recording,
            object=object,
            overwrite=overwrite,
            progress=lambda step: advance(name_of_files(step.files), step.done_s, step.total_s),
        )
    if len(written) > MOST_FILES_NAMED:
        say(f"Wrote {len(written)} files in {output}")
    else:
        say(f"Wrote {', '.join(map(str, written))}")


def _explain_serving(path: Path, recording: str | None) -> None:
    """Say how to start Label Studio so that it finds the videos."""
    from firsthand.exporters.served_files import served_files
    from firsthand.query.names import find_recording

    recordings = firsthand.open(path).recordings()
    exported = recordings if recording is None else [find_recording(recordings, recording)]
    for line in served_files(exported).instructions():
        say(line)
