"""Past studies as the history of a new one."""

from collections.abc import Iterable, Sequence
from os import PathLike, fspath

from optuna import Study
from optuna.storages import BaseStorage

from algorank.core.goal import RUNTIME, sign_of
from algorank.core.metrics import match_metric
from algorank.errors import InvalidInput
from algorank.formats.options import ImportOptions
from algorank.formats.storages import load_studies
from algorank.formats.studies import PastStudies, PastStudy, directions_of, objective_name
from algorank.integrations.optuna_sampler.goal import Constraints, bounded_metrics, objective_names
from algorank.interface.recommender import Recommender
from algorank.records import Direction

StudySource = Study | BaseStorage | str | PathLike[str]


def gather(sources: StudySource | Iterable[StudySource]) -> PastStudies:
    studies: list[PastStudy] = []
    several = isinstance(sources, Iterable) and not isinstance(sources, str)
    for source in sources if several else [sources]:  # type: ignore[union-attr]
        if isinstance(source, Study):
            studies.append(PastStudy.of(source))
        elif isinstance(source, str | PathLike | BaseStorage):
            storage = source if isinstance(source, BaseStorage) else fspath(source)
            studies += load_studies(storage).optuna_studies
        else:
            raise InvalidInput(
                f"from_studies takes studies, storages and their URLs, not {type(source).__name__}."
            )
    return PastStudies(optuna_studies=studies)


def advisor_for(study: Study, past: PastStudies, constraints: Constraints) -> Recommender:
    """The past studies, with this one's objectives in this one's directions."""
    from algorank.advisor import Advisor  # these load pandas and the methods
    from algorank.formats import read_results

    labels, directions = objective_names(study), directions_of(study)
    names = [objective_name(0), *labels[1:]]
    first = next(iter(study.get_trials(deepcopy=False)), None)
    taken: set[str] = set()
    aligned = []
    for each in past.optuna_studies:
        starts = [trial.started for trial in each.trials[:1]]
        if each.name == study.study_name and first and starts == [first.datetime_start]:
            continue  # its own trials, from before it was resumed
        name = each.name if each.name not in taken else f"{each.name} ({len(taken)})"
        taken.add(name)
        aligned.append(_aligned(each, labels, directions).model_copy(update={"name": name}))
        aligned[-1].metric_names = names
    further = bounded_metrics(constraints) | dict(zip(names[1:], directions[1:], strict=True))
    options = ImportOptions(
        metric=names[0],
        direction=directions[0],
        metrics={name: each for name, each in further.items() if name not in (names[0], RUNTIME)},
    )
    return Advisor(read_results(PastStudies(optuna_studies=aligned), options)[0])


def _aligned(past: PastStudy, labels: Sequence[str], directions: list[Direction]) -> PastStudy:
    """Objectives pair up by name, or else by position. What was best in one stays best."""
    matches = [match_metric(label, past.metric_names or []) for label in labels]
    places = [(past.metric_names or []).index(match[0]) if match else None for match in matches]
    left = (place for place in range(len(past.directions)) if place not in places)
    paired = [next(left, None) if place is None else place for place in places]

    def turned(values: list[float | None]) -> list[float | None]:
        known = {place: value for place, value in enumerate(values) if value is not None}
        return [
            known[place] * sign_of(past.directions[place]) * sign_of(direction)
            if place is not None and place in known
            else None
            for place, direction in zip(paired, directions, strict=True)
        ]

    trials = [t.model_copy(update={"values": t.values and turned(t.values)}) for t in past.trials]
    return past.model_copy(update={"directions": directions, "trials": trials})
