"""What the report says of how its figures came about: the checked sample, the version and the settings."""

from dataclasses import asdict, dataclass
from importlib.metadata import version

from firsthand.exporters.job import ExportJob
from firsthand.fold.settings import Settings
from firsthand.query.estimates import SampleEstimates, estimate_from_sample
from firsthand.store.reader import reading
from firsthand.store.sample import read_sample


@dataclass(frozen=True)
class MethodFacts:
    version: str
    models: str  # the start of their hash
    sample_hz: float | None
    is_paced: bool
    changed_settings: dict[str, object]  # those that are not this version's defaults
    coders: int  # how many gave their name


def read_method_facts(job: ExportJob) -> MethodFacts:
    defaults = asdict(Settings())
    with reading(job.memory_path) as reader:
        settings = asdict(reader.settings())
        return MethodFacts(
            version=version("firsthand"),
            models=str(reader.meta("features") or "unknown")[:12],
            sample_hz=reader.meta("sample_hz"),
            is_paced=bool(reader.meta("paced")),
            changed_settings={name: value for name, value in settings.items() if value != defaults[name]},
            coders=len({time.coder for time in job.timeline.checked_time} - {None}),
        )


def read_estimates(job: ExportJob) -> SampleEstimates | None:
    """A report of only the checked has none, since its figures are not of whole recordings."""
    if job.only_checked:
        return None
    with reading(job.memory_path) as reader:
        sample = read_sample(reader)
    return estimate_from_sample(job.timeline, sample)
