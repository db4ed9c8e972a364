"""The default method: it ranks algorithms for a new dataset, and chooses a session's next test.

A session is Bayesian optimisation over a finite set of algorithms, with the history as its prior.
Each past dataset is a *particle*: one hypothesis of all the new dataset's scores. A step

1. weighs the particles by metafeatures, and by the likelihood of the results so far;
2. conditions each particle on those results, through the history's covariance;
3. takes each algorithm's expected improvement over the incumbent (the best result so far), plus
   what it adds to the portfolio of the algorithms that were tried;
4. proposes the algorithm with the highest sum, for each test or for each predicted second.

Under a goal, step 3 is taken within each of its limits, and weighed by the chance to be within it.

================== ================================================================================
`method`           `Auto`, which joins the parts
`constants`        every number that was set by hand
`ranker`           the ranking from metafeatures, and the particles' prior weights
`curve_forecast`   the same from partial learning curves, through `dataset_regression`
`group_past`       the particles and the ranking for a dataset whose group has a past
`policy`           a step, from the particles' weights to the proposal
`exponents`        how far step 1 trusts each kind of evidence, learned from simulated sessions
`observations`     the likelihood of step 1, and the conditioning of step 2
`gains`            step 3, and the expected loss
`calibration`      from the particles' gains to those that a step reports
`acquisition`      step 4, within the budget
`fidelity`         whether a test should first run on a sample of the rows
`scores`           the particles, and the session's scores beside them
`warping`          the scale on which scores are compared
`runtimes`         each test's predicted runtime
`limits`           a goal as limits on other metrics, and each algorithm's chance to be within them
`metric_forecast`  what each algorithm will measure in one of those metrics
`regression`       runtimes and those metrics from metafeatures, before any test
`completion`       the history's matrices without gaps
================== ================================================================================

In shapes and formulas, n counts the past datasets, m the algorithms, p the metafeatures and t the
session's observations. The index i is a past dataset, and j an algorithm. Higher scores are better.
"""

from algorank.core.auto.constants import Constants
from algorank.core.auto.method import Auto

__all__ = ["Auto", "Constants"]
