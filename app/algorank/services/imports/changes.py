"""What an import has just done to stored results, as its report tells it."""

import sqlalchemy as sa

from algorank.contract.history import Measured
from algorank.contract.jobs import Replacement
from algorank.db.tables import WHOLE, algorithms, datasets, former_results, results
from algorank.services.editor import Editor
from algorank.services.named_rows import measured

REPLACEMENTS_SHOWN = 20
_BESIDE_OTHER_REPETITIONS = sa.text("""
    SELECT datasets.name AS dataset, algorithms.name AS algorithm, other, tests
    FROM (
        SELECT dataset_id, algorithm_id, min(repetition) FILTER (WHERE repetition <> 1) AS other,
            count(*) OVER () AS tests
        FROM results WHERE dataset_id = ANY(:datasets)
        GROUP BY dataset_id, algorithm_id, sample_size
        HAVING bool_or(revision = :revision) AND bool_or(repetition <> 1)
        ORDER BY dataset_id, algorithm_id LIMIT 1
    ) AS first
    JOIN datasets ON datasets.id = dataset_id JOIN algorithms ON algorithms.id = algorithm_id
""")


def first_replacements(editor: Editor) -> list[Replacement]:
    if not (editor.results.replaced or editor.removed_results):
        return []
    key = [column.name for column in results.primary_key]
    old = (
        former_results.select()
        .where(former_results.c.scenario_id == editor.scenario.id)
        .where(former_results.c.until_revision == editor.revision)
        .order_by(*key)
        .limit(REPLACEMENTS_SHOWN)
        .subquery()
    )
    query = (
        sa.select(old, datasets.c.name.label("dataset"), algorithms.c.name.label("algorithm"))
        .add_columns(*(results.c[name].label(f"new_{name}") for name in Measured.model_fields))
        .join_from(old, datasets, datasets.c.id == old.c.dataset_id)
        .join(algorithms, algorithms.c.id == old.c.algorithm_id)
        .outerjoin(results, sa.and_(*(results.c[name] == old.c[name] for name in key)))
        .order_by(*(old.c[name] for name in key))
    )
    return [
        Replacement(
            dataset=row.dataset,
            algorithm=row.algorithm,
            repetition=row.repetition,
            fold=None if row.fold == WHOLE else row.fold,
            sample_size=None if row.sample_size == WHOLE else row.sample_size,
            old=measured(row, ""),
            new=None if row.was_removed else measured(row, "new_"),
        )
        for row in editor.connection.execute(query)
    ]


def repetition_warning(editor: Editor) -> list[str]:
    """For a file that does not tell repetitions apart, and so wrote only the first."""
    parameters = {"datasets": editor.staged_datasets, "revision": editor.revision}
    first = editor.connection.execute(_BESIDE_OTHER_REPETITIONS, parameters).first()
    if first is None:
        return []
    more = f", and so for {first.tests - 1:,} more" if first.tests > 1 else ""
    fate = "stored" if editor.results.replaced else "added"
    return [
        f"The file names no seed or repetition, so its result for {first.algorithm!r} on "
        f"{first.dataset!r} is {fate} as repetition 1, beside repetition {first.other}{more}. They "
        "are averaged. To replace the stored results instead, import it with the option replace, "
        "or undo it and give the file a column that names the repetition to correct."
    ]
