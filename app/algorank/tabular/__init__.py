"""A user's table: what its cells mean is learned once, by a `Schema`, and applied anywhere.

Saved models name `schema.Schema`, `columns.Column` and `pipeline.TablePipeline`, so those stay
where they are. Only `schema` and `pipeline` load scikit-learn.
"""
