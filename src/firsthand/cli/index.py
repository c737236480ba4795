"""The commands that write a memory."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import firsthand
from firsthand.base.progress import Progress
from firsthand.cli.options import (
    PATH,
    DetectorChoice,
    chosen_settings,
    detector_options,
    memory_argument,
    output_option,
    settings_options,
    vocabulary_option,
)
from firsthand.cli.terminal import progress_bar, say
from firsthand.indexing.outcome import name_of_files
from firsthand.query.times import clock

if TYPE_CHECKING:
    from firsthand.indexing.outcome import Outcome

workers_option = click.option(
    "--workers", type=int, metavar="N", help="Analyse the frames in N processes. The result is the same."
)
sample_hz_option = click.option(
    "--sample-hz",
    type=float,
    metavar="N",
    help="Analyse N evenly spaced frames in each second, from 1 to 60. More takes longer. "
    "Default: as in the memory, or else 4, and 2 while the hands are steady.",
)
large_option = click.option(
    "--large", is_flag=True, help="Tell objects and places apart with the larger DINOv2-base (350 MB). Much slower."
)


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=PATH)
@output_option("MEMORY", "The memory file to make, or to add to.")
@click.option("--join", is_flag=True, help="Make the inputs, in the order given, one recording.")
@click.option(
    "--fps", type=float, help="The frame rate of folders of frames and of raw streams. Files with timestamps ignore it."
)
@click.option(
    "--rotate",
    type=int,
    default=0,
    metavar="DEGREES",
    help="Turn the picture clockwise by 90, 180 or 270, for files that do not say how the camera was mounted.",
)
@click.option("--mirror", is_flag=True, help="The video is mirrored: swap left and right, after any --rotate.")
@workers_option
@click.option(
    "--ray",
    metavar="ADDRESS",
    help="Analyse the frames on a Ray cluster; `local` starts one on this machine. Needs the ray extra.",
)
@click.option("--tag", "tags", multiple=True, help="Tag each recording, such as participant=P01. May be repeated.")
@sample_hz_option
@click.option(
    "--detections",
    type=PATH,
    help="Use another detector's hands and objects: a .json or .pkl file, or a folder with one for each video.",
)
@large_option
@click.option("--no-names", is_flag=True, help="Do not guess names, which needs a model of 813 MB.")
@vocabulary_option
@settings_options
@detector_options
def index(
    inputs: tuple[Path, ...],
    output: Path,
    large: bool,
    no_names: bool,
    method: str | None,
    changes: tuple[str, ...],
    detector_choice: DetectorChoice,
    **options: Any,
) -> None:
    """Watch videos and add them to a memory.

    An INPUT is a video, a folder of videos or a folder of frames. Each video becomes one recording, and the parts of
    a camera's recording are joined. A video that the memory already holds is skipped. After Ctrl-C or a crash, the
    same command goes on from where it stopped. At the end it guesses a name for each object and place.
    """
    outcomes: list[Outcome] = []
    load_detector = partial(detector_choice.load, large=large)
    # Models that the user names are loaded at once, so that they are compared with the memory's even for known video.
    loads_at_once = output.exists() and any((large, detector_choice.heads, detector_choice.backbone))

    def report(outcome: "Outcome") -> None:
        if outcome.status != "left out":
            outcomes.append(outcome)
        say(outcome.message if outcome.ok else f"Error: {outcome.message}")

    with progress_bar(clock) as advance:
        try:
            firsthand.index(
                inputs,
                output,
                settings=chosen_settings(output, method, changes),
                detector=load_detector() if loads_at_once else load_detector,
                progress=partial(_show_progress, advance),
                names=False if no_names else None,
                naming_progress=lambda done, total: advance("guessing names", done, total, "{:.0f}".format),
                report=report,
                **options,
            )
        except firsthand.IncompleteError:
            if len(outcomes) > 1:
                _say_which_failed(outcomes)
            raise SystemExit(1) from None
        except KeyboardInterrupt:
            say("Stopped. The same command goes on from here.")
            raise SystemExit(1) from None
    if no_names:
        say(f"To get names later: firsthand suggest {output}")


@click.command()
@memory_argument
@settings_options
@click.option("--from-video", is_flag=True, help="Look at every video again. The options below are for this.")
@workers_option
@sample_hz_option
@large_option
@detector_options
def rebuild(
    path: Path,
    method: str | None,
    changes: tuple[str, ...],
    from_video: bool,
    large: bool,
    detector_choice: DetectorChoice,
    **options: Any,
) -> None:
    """Apply other settings or other models to a memory.

    It finds the interactions, visits, objects and places again from what the memory has stored, so the videos are not
    needed. Your corrections stay, and so does the id of whatever is found again. `--method paper` needs every sampled
    frame, so a memory that left some out while the hands were steady needs --from-video.

    With --from-video, it first looks at every recording's video again, with today's models or those that you name. The
    memory stays as it is until all are done. After Ctrl-C or a crash, the same command goes on from where it stopped.
    """
    memory = firsthand.open(path)
    names_models = large or detector_choice != DetectorChoice(None, None, None)
    with progress_bar(clock) as advance:
        try:
            memory.rebuild(
                chosen_settings(path, method, changes),
                from_video=from_video,
                detector=partial(detector_choice.load, large=large) if names_models or from_video else None,
                progress=partial(_show_progress, advance),
                **options,
            )
        except KeyboardInterrupt:
            say("Stopped. The memory is whole, and the same command goes on from here.")
            raise SystemExit(1) from None
    say(f"{path}: rebuilt with {len(memory.objects())} objects and {len(memory.places())} places")


def _show_progress(advance: Callable[..., None], step: Progress) -> None:
    advance(Path(name_of_files(step.files)).name, step.done_s, step.total_s)


def _say_which_failed(outcomes: "list[Outcome]") -> None:
    failed = [name_of_files(outcome.files) for outcome in outcomes if not outcome.ok]
    say(f"{len(outcomes) - len(failed)} of {len(outcomes)} recordings are whole. Not whole: {', '.join(failed)}")
