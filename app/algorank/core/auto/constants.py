"""Every number of `auto` that was set by hand."""

from dataclasses import dataclass

from algorank.core.auto.calibration import PowerLaw

GAIN_LAW = PowerLaw(1.5, 0.69, 0.55, -0.41, -0.17, floors=(0, 0.001))
LOSS_LAW = PowerLaw(1.85, 0.39, 0.9, -0.54, -0.16, floors=(0.01, 0.01))


@dataclass(frozen=True, kw_only=True)
class Constants:
    """One set serves all data; docs/explanation/auto.md says how it was chosen.

    Each section is named after the module whose docstrings give the formulas. A *unit* is one of
    warped scores: about the standard deviation of a typical dataset's. To try other values:

    >>> class Greedy(Auto):
    ...     constants = Constants(runtime_exponent=1.0)
    >>> model = Model(Greedy(history, Options(), Greedy.learn(history, Options(), print)))

    A stored model is read with the constants of the code that opens it. After changing one that a
    fit reads (in `ranker`, `warping`, `completion` or `regression`), raise
    `Auto.state_version`.
    """

    # ranker
    min_groups: int = 8
    """Of datasets, for metafeatures to be used: a back-test on fewer tells nothing."""
    min_groups_for_forests: int = 16
    """With fewer, the Gaussian process works alone."""
    significance: float = 0.1
    """The level at which the blend must beat average ranking in the back-test."""
    max_process_datasets: int = 600
    """That the Gaussian process sees. This and the next four keep a fit about linear in size."""
    max_tested_algorithms: int = 256
    """That the back-test judges: those with the most results."""
    split_components: int = 32
    """The principal components of the ranks, on which the trees split."""
    forest_rows: int = 100_000
    """Trees × datasets in each forest."""
    tree_range: tuple[int, int] = (40, 500)
    """The fewest and the most trees in each forest."""

    # curve_forecast
    curve_dataset_range: tuple[int, int] = (25, 400)
    """The bounds on how many past datasets a forecast reads."""
    curve_cells: int = 500_000
    """Datasets × algorithms that it reads, within those bounds."""
    curve_extrapolations: tuple[float, ...] = (0, 2, 5, 10)
    """How far a curve is extended, in multiples of its rise so far. The first must be 0."""
    curve_noise: float = 0.3
    """The variance of what is peculiar to a dataset, beside 1 that its neighbours share."""
    curve_trend_penalty: float = 0.1
    """The ridge penalty of the linear trend."""
    curve_weight_decay: float = 4.0
    """How fast a past dataset's weight falls with its squared distance from the new one."""

    # exponents
    usual_exponents: tuple[float, ...] = (1.2, 0.4, 0.7, 0.25)
    """Of the prior at first and later, and of the scores' and the runtimes' likelihoods."""
    exponent_penalty: float = 3.0
    """The precision of a Gaussian prior around those, beside a deviance summed over datasets."""
    prior_floor: float = 0.15
    """Of an even share, added to the ranker's weight: metafeatures rule no particle out."""
    prior_half_life: float = 2
    """The results after which the prior's exponent is halfway from the first to the later one."""
    simulated_sessions: int = 300
    """The most datasets that play the new one: those with the most results."""
    simulated_stages: tuple[int, ...] = (0, 1, 2, 4, 8)
    """The numbers of tests after which their gains are foreseen."""
    simulated_gain_floor: float = 0.02
    """Of an algorithm's mean gain, added to each forecast so that no surprise is infinite."""

    # policy
    max_observations: int = 36
    """The full results that weigh and condition the particles."""
    first_observations: int = 12
    """How many of those are the session's first, which differ most. The others are its best."""
    step_cells: int = 2_500_000
    """Particles × algorithms that a step reads, which keeps it quick on a large history."""
    min_particles: int = 100
    """That a step reads, however many algorithms there are."""

    # observations
    tail_start: float = 0.1
    """Of the mean squared residual: smaller residuals all count as a match."""
    tempering: float = 0.6
    """Evidence grows as t^(1 − tempering), or one particle would soon have all the weight."""

    # gains
    score_locality: float = 0.5
    """How far the particles' weights, and not equal ones, set the covariance of the scores."""
    particle_width: float = 0.2
    """In units: how far a dataset's scores stray even from those of the particle most like it."""
    odds_exponent: float = 0.5
    """The power of a long shot's odds, by which its gains are discounted."""
    regret_exponent: float = 0.25
    """Below 1, so that closing the last of a regret counts most: that is what ends a search."""
    regret_floor: float = 0.1
    """In units. Added to a regret before it is raised to that power."""
    range_discount: float = 0.3
    """Keeps a few particles with huge ranges of scores from deciding alone."""
    exploration_deviation: float = 0.25
    """Of the score of an algorithm without results, as a share of the range of scores."""
    exploration_decay: float = 1.5
    """The power of an algorithm's results by which that variance falls."""

    # calibration
    gain_law: PowerLaw = GAIN_LAW
    """Of a test's expected improvement and its portfolio gain."""
    loss_law: PowerLaw = LOSS_LAW
    """Of the same two for all candidates at once. Its best factor is 1.16, but users stop on it."""

    # acquisition
    runtime_exponent: float = 1.15
    """Above 1, since a quick test also informs the choice of the next."""
    spent_share: float = 0.05
    """Of the seconds so far, added to each test's: a saving that is small beside them is none."""
    failed_sample_discount: float = 0.01
    """What is left of an algorithm's acquisition value once it has failed on a sample."""
    tie_tolerance: float = 1e-4
    """Acquisition values that differ by less than this share are equal."""

    # fidelity
    sample_reduction: float = 8
    """A sample has at most one row in this many."""
    sample_min_datasets: float = 8
    """The effective number of past curves that the decision to sample needs."""
    sample_margin: float = 2.0
    """How many times the full test's gain per second a sample must be expected to bring."""
    sample_min_cost: float = 1.0
    """A test shorter than this share of the session so far is run in full at once."""

    # scores; variances are in squared units
    score_noise: float = 0.04
    """The variance of one full result."""
    score_offset_variance: float = 1.0
    """Of a shift of all scores at once, beyond the shifts that the history shows."""
    sample_noise: float = 0.2
    """The variance of a score on a sample."""
    unknown_curve_variance: float = 1.0
    """Added to that where the history has no curve to compare it with."""
    unknown_curve_shared: float = 4.0
    """Times that variance: of the shortfall that all such samples have in common."""
    carried_cells: int = 500_000
    """The largest history that is restated for each new dataset, whose session holds the copy."""
    max_observed_samples: int = 32
    """The highest curves, whose last points weigh and condition the particles."""

    # warping
    warp_quantiles: int = 100
    """The knots among the scores seen."""
    warp_linear_reach: float = 10
    """How far the map is about linear, in typical gaps between the best and the median score."""
    warp_quantile_share: float = 0.5
    """The weight of the normal quantile beside the score itself."""
    warp_log_advantage: float = 0.5
    """Logs are taken if they cut the variety of the datasets' spreads to this share."""
    warp_cells: int = 1_000_000
    """Of the history, that the map is drawn from."""

    # completion
    score_factors: int = 16
    """The rank of the model of the warped scores."""
    runtime_factors: int = 8
    """The rank of the model of the log runtimes."""
    completion_rounds: int = 15
    """Of variational updates."""
    completion_min_variance: float = 1e-3
    """The floor of the noise's and the loadings' variances."""
    completion_noise_cells: float = 5
    """A dataset's noise is shrunk towards that of all datasets as by this many cells."""
    completion_penalty: float = 0.3
    """The ridge penalty from an algorithm's parameters to its loadings."""
    landmarks: int = 96
    """Of each Nyström approximation, here and in `regression`."""

    # runtimes; variances are of the natural logs of seconds
    runtime_noise: float = 0.03
    """The variance of one timing."""
    machine_variance: float = 0.3
    """Of another machine's speed, which shifts all timings at once."""
    runtime_deviation: float = 0.6
    """The standard deviation of a log runtime around its forecast."""
    runtime_locality: float = 0.3
    """How far the particles' weights, and not equal ones, set the mean and the covariance."""

    # limits
    front_limits: int = 16
    """The limits on the other objectives, over which a gain for the front is averaged."""

    # metric_forecast; variances are in squared units of the warped metric
    metric_noise: float = 0.01
    """The variance of one measurement. A timing has `runtime_noise`."""
    metric_observations: int = 100
    """The session's measurements that a forecast reads: the first half and the last."""
    metric_degrees_of_freedom: float = 5
    """Of Student's t before any measurement. Datasets differ in how well they can be foreseen."""
    metric_unseen_datasets: float = 4
    """Imagined datasets on which nothing was measured: a short history shows too little scatter."""
    parameter_share: float = 0.9
    """Of what is unknown of a rarely measured algorithm: the part that like ones have in common."""
    parameter_length: float = 2.0
    """Of the Matérn kernel on the encoded parameters, which says what like ones are."""

    # regression
    runtime_min_datasets: int = 10
    """With values, for these to be learned from metafeatures."""
    runtime_penalties: tuple[float, ...] = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0, 1e4)
    """The ridge penalties that leave-one-out chooses from."""
    runtime_tuning_algorithms: int = 256
    """At most this many take part in that choice."""
    max_predictors: int = 6
    """The metafeatures that forward selection may pick."""
    predictor_min_gain: float = 0.05
    """The share of the squared error that one more of them must remove."""
    predictor_scale: float = 0.5
    """Of their linear terms. A larger column is penalised less."""
