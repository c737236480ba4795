"""Episodes for robot learning, as a LeRobot data set. The work is done in `exporters/episodes/`."""

from importlib.util import find_spec

from firsthand.base.errors import OutputError
from firsthand.base.outputs import Write
from firsthand.exporters.episodes.cutting import cut_episodes
from firsthand.exporters.job import ExportJob


def lerobot_files(job: ExportJob) -> dict[str, Write]:
    """Return the data set's files by name."""
    if not find_spec("pyarrow"):
        raise OutputError('a LeRobot data set needs the `lerobot` extra: pip install "firsthand[lerobot]"')
    from firsthand.exporters.episodes.lerobot_data_set import LeRobotDataSet

    return LeRobotDataSet(job, cut_episodes(job)).writers()
