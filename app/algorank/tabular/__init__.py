"""A user's table: what its cells mean is learned once, by a `Schema`, and applied anywhere.

Saved models name `schema.Schema`, `columns.Column`, `pipeline.TablePipeline` and the classes in
`features` and `embedding`, so those stay where they are. Only they load scikit-learn.
"""
