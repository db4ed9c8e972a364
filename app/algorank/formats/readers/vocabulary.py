"""Words by which people head the columns that stand beside their scores."""

import re

from algorank.core.metrics import words
from algorank.formats.readers.headers import key

_ROW_NUMBER = re.compile(r"(s|sr|sl|row)?no|nr|num|number|serial|id|idx|index|level0|row")
_REMARKS = re.compile(
    r"(notes?|comments?|remarks?|description|source|references?|ref|citation|paper|url|link|author|"
    r"owner|user|who|by|runby|date|rundate|timestamp|when|created|updated|status|done|checked)\d*"
)
_COUNTED = (
    "rows|instances|inst|samples|examples|records|observations|obs|size|columns|cols|features|"
    "feat|feats|attributes|attrs?|variables|dimensions|dims?|classes|labels|params|parameters"
)
_COUNT = re.compile(
    rf"((n|nr|no|num|number|total|train|training|test|dataset|sample) (of )?)?({_COUNTED})( [km])?|"
    r"n(rows|cols|samples|features|classes)|n|year|(n|nr|no|num|number) (of )?(train|test)"
)
# As OpenML and libraries of metafeatures write them.
_QUALITY = re.compile(
    r"^(number|percentage) of |^(n|nr|num) (rows|inst|samples|col|attr|feat|class)|"
    r"(class|attr|attribute|target|label|joint) entropy$|^entropy$|skewness|kurtosis|dimensionality"
)
_PROPERTY = re.compile(
    r"(class )?(imbalance|balance)( ratio)?|ir|missing( values| rate| ratio)?|sparsity|skew|flops"
)
_ALGORITHM = re.compile(
    r"rf|dt|nb|gnb|lr|svm|svc|svr|\d*k?nn|mlp|[lq]da|gbm|gbdt|gbt|lgbm?|xgb\w*|cart|j48|cnn|lstm|"
    r"ridge|lasso|logreg|logistic|bayes|bagging|perceptron|tabpfn|arima|prophet|resnet\d*|bert"
)
_ALGORITHM_PART = re.compile(
    "randomforest|extratrees|decisiontree|boost|lightgbm|naivebayes|neighbou?rs|elasticnet|"
    "neuralnet|(logistic|linear)regression|.(classifier|regressor)$"
)


def is_row_number(column: str) -> bool:
    return bool(_ROW_NUMBER.fullmatch(key(column))) or column in ("#", "№", "N°", "Nº")


def is_remark(column: str) -> bool:
    return bool(_REMARKS.fullmatch(key(column)))


def is_count(name: str) -> bool:
    """`Rows`, `# features`, `No. of classes`."""
    return bool(_COUNT.fullmatch(" ".join(words(name))))


def is_quality(name: str) -> bool:
    """`NumberOfInstances`, `n_rows`, `ClassEntropy`."""
    return " " not in name and bool(_QUALITY.search(" ".join(words(name))))


def describes_data(name: str) -> bool:
    said = " ".join(words(name))
    return bool(_COUNT.fullmatch(said) or _QUALITY.search(said) or _PROPERTY.fullmatch(said))


def is_algorithm(name: str) -> bool:
    """Whether it is one of the best known. No other name is thereby a dataset's."""
    return bool(_ALGORITHM.fullmatch(key(name)) or _ALGORITHM_PART.fullmatch(key(name)))


def names_algorithm(name: str) -> bool:
    """As `is_algorithm`, but for a part of the name too, as in `SVM (rbf)`."""
    return any(map(is_algorithm, [name, *words(name)])) or bool(_ALGORITHM_PART.search(key(name)))
