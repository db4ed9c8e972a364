"""Best on sample (§5.4.1)."""

from collections.abc import Iterable
from typing import Annotated

import numpy as np
from pydantic import Field

from algorank.core.arrays import average_ranks
from algorank.core.curves.base import SampleMethod, SampleSize
from algorank.core.curves.samples import Samples
from algorank.core.method import Options, Prediction
from algorank.core.query import Pick, Query, Search

SESSION_SAMPLE_SIZE = 181


class BestOnSampleOptions(Options):
    sample_size: Annotated[
        SampleSize | None,
        Field(
            description="The rows of the sample. By default a session asks for 181, and a "
            "ranking reads the largest of the sizes that most of the posted curves have."
        ),
    ] = None


class BestOnSample(SampleMethod[BestOnSampleOptions]):
    """Orders algorithms by their score on one sample of the new dataset. Needs no past results."""

    name = "best_on_sample"
    options_type = BestOnSampleOptions
    needs_results = False

    def wanted_samples(self, search: Search) -> Iterable[Pick]:
        size = self.options.sample_size or SESSION_SAMPLE_SIZE
        return self.missing_samples(search, self.usual_order, [size])

    def rank(self, samples: Samples, query: Query) -> Prediction:
        sizes, curves = np.unique(samples.size, return_counts=True)
        size = self.options.sample_size or int(sizes[curves == curves.max()].max())
        scores = samples.near(size)
        ranks = average_ranks(np.array(list(scores.values())))
        merit = self.merit_of(samples, np.array(list(scores)), ranks)
        return Prediction(merit, reasons=[f"Ordered by the scores at or nearest to {size} rows."])
