"""Search spaces, and `auto`'s search of them. Start reading at `model`.

`space` defines a space, and `cube` makes its points arrays. `experience` holds what past studies
teach, as a `prior` for each metric. At each step, `evidence` adds the session's trials, which gives
a `belief` about the score and a `forecast` of each other metric, and `acquisition` picks a point.

`encoding` and `surrogate` are the chapter's method for listed algorithms with parameters.
"""
