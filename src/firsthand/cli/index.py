"""The commands that write a memory."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import firsthand
from firsthand.cli.options import PATH, LoadDetector, chosen_settings, detector_options, settings_options
from firsthand.cli.show import show
from firsthand.cli.terminal import progress_bar, say
from firsthand.query.times import clock

if TYPE_CHECKING:
    from firsthand.indexing.outcome import Outcome


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=PATH)
@click.option("-o", "--output", required=True, type=PATH, metavar="MEMORY", help="The memory to make or add to.")
@click.option("--join", is_flag=True, help="Make the inputs, in the order given, one recording.")
@click.option("--fps", type=float, help="The frame rate of frame folders and of streams without times.")
@click.option("--rotate", type=int, default=0, metavar="DEGREES", help="Turn the picture clockwise: 90, 180 or 270.")
@click.option("--mirror", is_flag=True, help="The video is mirrored, so that left and right are swapped.")
@click.option("--workers", type=int, metavar="N", help="Look at the frames in N processes.")
@click.option("--ray", metavar="ADDRESS", help="Use a Ray cluster; `local` starts one. Needs the ray extra.")
@click.option("--tag", "tags", multiple=True, help="Tag the recordings, such as participant=P01. May be repeated.")
@click.option(
    "--sample-hz", type=float, help="Frames to look at in each second. Default: 4, or 2 while hands are steady."
)
@click.option("--detections", type=PATH, help="Another detector's hands and objects: a file, or a folder of them.")
@click.option("--large", is_flag=True, help="Tell objects and places apart with DINOv2-base. Much slower.")
@settings_options
@detector_options
def index(
    inputs: tuple[Path, ...],
    output: Path,
    large: bool,
    method: str | None,
    changes: tuple[str, ...],
    load_detector: LoadDetector,
    **options: Any,
) -> None:
    """Watch videos and add them to a memory.

    An INPUT is a video, a folder of videos or a folder of frames.
    """
    from firsthand.indexing.outcome import name_of_files

    outcomes: list[Outcome] = []
    # Models that the user names are loaded at once, so that they are compared with the memory's even for known video.
    named = click.get_current_context().params
    names_models = output.exists() and any(named.get(option) for option in ("large", "heads", "backbone"))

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
                detector=load_detector(large=large) if names_models else lambda: load_detector(large=large),
                progress=lambda now: advance(Path(name_of_files(now.files)).name, now.done_s, now.total_s),
                report=report,
                **options,
            )
        except firsthand.IncompleteError:
            bad = [name_of_files(one.files) for one in outcomes if not one.ok]
            if outcomes[1:]:
                say(f"{len(outcomes) - len(bad)} of {len(outcomes)} recordings are whole. Not whole: {', '.join(bad)}")
            raise SystemExit(1) from None
        except KeyboardInterrupt:
            say("Stopped. The same command goes on from here.")
            raise SystemExit(1) from None


@click.command()
@click.argument("path", metavar="MEMORY", type=PATH)
@settings_options
def rebuild(path: Path, method: str | None, changes: tuple[str, ...]) -> None:
    """Apply other settings to a memory, without the videos. Corrections stay, but ids may change."""
    memory = firsthand.open(path)
    memory.rebuild(chosen_settings(path, method, changes))
    say(f"{path}: rebuilt with {len(memory.objects())} objects and {len(memory.places())} places")


@click.command()
@click.argument("video", required=False, type=PATH)
@click.option("-o", "--output", "folder", default="demo", type=PATH, metavar="DIR", help="Default: demo.")
@click.pass_context
def demo(context: click.Context, video: Path | None, folder: Path) -> None:
    """Index a rendered scene, or VIDEO, and show its memory."""
    from firsthand.base.outputs import make_folder
    from firsthand.scene.render import Scene
    from firsthand.scene.script import demo_script

    make_folder(folder)
    if video is None:
        video = folder / "rendered-scene.mp4"
        if not video.exists():
            say(f"Rendering {video}")
            Scene(demo_script()).write_video(video)
    memory = folder / f"{video.stem}.firsthand"
    context.invoke(index, inputs=(video,), output=memory)
    context.invoke(show, path=memory)
    program = "firsthand" if shutil.which("firsthand") else shutil.which("firsthand", path=Path(sys.executable).parent)
    say("To watch it and correct it: " + shlex.join([program or "firsthand", "view", str(memory)]))
