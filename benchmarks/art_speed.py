"""Times `art_forest` beside scikit-learn's forest: python benchmarks/art_speed.py"""

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.ensemble import RandomForestRegressor
from threadpoolctl import threadpool_limits

from algorank.core.history import History, Results
from algorank.core.model import Model
from algorank.records import RESULT_DTYPES, Dataset
from costs import cpu_seconds

DATASETS, FEATURES, ALGORITHMS, TREES = 466, 80, 20, 500  # the size of Sun and Pfahringer's table
REPEATS = 3


def made_up_history() -> History:
    """Scores that follow ten of the metafeatures, with much noise."""
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.normal(size=(DATASETS, FEATURES))).add_prefix("f")
    scores = features.iloc[:, :10] @ rng.normal(size=(10, ALGORITHMS))
    scores += rng.normal(0, 2, scores.shape)
    results = scores.stack().rename_axis(["dataset", "algorithm"]).reset_index(name="score")
    results = results.astype({"dataset": str, "algorithm": str}).assign(status="ok", repetition=1)
    datasets = [Dataset(str(name), row) for name, row in features.to_dict("index").items()]
    results = results.reindex(columns=list(RESULT_DTYPES)).astype(RESULT_DTYPES)
    return Results.of([results], datasets, metric="score", direction="maximize").matrix()


def main() -> None:
    history = made_up_history()
    ranks = rankdata(-history.scores, axis=1)
    Model.fit(history, "art_forest", {"trees": 1})  # compiles, or loads the compiled kernel
    fits = {
        "art_forest": lambda: Model.fit(history, "art_forest", {"trees": TREES, "agreement": 1}),
        "scikit-learn": lambda: RandomForestRegressor(TREES, max_features=7).fit(
            history.metafeatures, ranks
        ),
    }
    best = dict.fromkeys(fits, np.inf)
    for _ in range(REPEATS):
        for name, fit in fits.items():
            best[name] = min(best[name], cpu_seconds(fit))
    for name, seconds in best.items():
        print(f"{name}: {seconds:.2f} s of CPU for {TREES} full trees")
    print(f"art_forest is {best['scikit-learn'] / best['art_forest']:.1f}× faster")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
