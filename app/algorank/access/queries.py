"""A filter that a route does not know would be ignored, and the answer taken for a filtered one."""

from collections import Counter
from collections.abc import Collection

from fastapi import Request

from algorank.errors import InvalidInput, quote_names


def require_known_parameters(request: Request, known: Collection[str]) -> None:
    counts = Counter(name for name, _ in request.query_params.multi_items())
    if unknown := [name[:80] for name in counts if name not in known]:
        remedy = f"It takes {quote_names(known, most=20)}." if known else "It takes none."
        raise InvalidInput(f"This route has no query parameter {quote_names(unknown)}. {remedy}")
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise InvalidInput(f"The query has {quote_names(repeated)} more than once. Give it once.")
