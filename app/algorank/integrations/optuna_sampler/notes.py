"""What the sampler keeps in a study, so that any process can go on with it.

Optuna's own samplers use the storage's system attributes so, for want of a public way.
"""

from typing import Any, TypedDict

from optuna import Study
from optuna.trial import FrozenTrial

from algorank.formats.studies import CONSTRAINT_PREFIX, PastTrial

SESSION_ATTRIBUTE = "algorank_session"  # a user attribute, since users look the session up
_NOTE_ATTRIBUTE = "algorank"


class Claim(TypedDict):
    """The test that a trial was given."""

    algorithm: str
    parameters: dict[str, Any]
    time: float  # since the epoch


class TrialNote(TypedDict, total=False):
    number: int
    claim: Claim | None
    used_fallback: bool
    interrupted: bool
    runtime: float
    bounds: list[int]  # which of Optuna's constraints only repeat the sampler's `constraints`


class StudyNote(TypedDict, total=False):
    objectives: list[str]  # their names as the session's metrics
    finished: str  # the limits under which the session ended


def whole_study(study: Study) -> Study:
    """Hyperband shows a sampler one bracket, which lacks most of a study's trials and methods."""
    return getattr(study, "_study", study)


def enqueued(trial: FrozenTrial) -> dict[str, Any]:
    """The values that `enqueue_trial` gave it, about which Optuna asks no sampler."""
    return dict(trial.system_attrs.get("fixed_params", {}))


def trial_note(trial: FrozenTrial) -> TrialNote:
    """A retried trial inherits the attributes of the one that failed, which are not its own."""
    note: TrialNote = trial.system_attrs.get(_NOTE_ATTRIBUTE, {})
    return note if note.get("number") == trial.number else {}


def ended_trial(trial: FrozenTrial) -> PastTrial:
    """Its runtime is without the time that the session took to choose."""
    ended, note = PastTrial.of(trial), trial_note(trial)
    ended.runtime = note.get("runtime", ended.runtime)
    for place in note.get("bounds", []):
        ended.constraints.pop(f"{CONSTRAINT_PREFIX}{place}", None)
    return ended


def stored_trial(study: Study, trial: FrozenTrial) -> FrozenTrial:
    """The one that Optuna hands to a sampler may lack the latest attributes."""
    return study._storage.get_trial(trial._trial_id)


def note_trial(study: Study, trial: FrozenTrial, news: TrialNote) -> None:
    note: Any = {**trial_note(stored_trial(study, trial)), **news, "number": trial.number}
    study._storage.set_trial_system_attr(trial._trial_id, _NOTE_ATTRIBUTE, note)


def study_note(study: Study) -> StudyNote:
    note: StudyNote = study._storage.get_study_system_attrs(study._study_id).get(
        _NOTE_ATTRIBUTE, {}
    )
    return note


def note_study(study: Study, news: StudyNote) -> None:
    note: Any = {**study_note(study), **news}
    study._storage.set_study_system_attr(study._study_id, _NOTE_ATTRIBUTE, note)
