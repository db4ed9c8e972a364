"""Builds, cross-validates and tunes scikit-learn pipelines, on the user's side."""
