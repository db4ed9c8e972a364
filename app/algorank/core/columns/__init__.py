"""Rankers that read a description of each column, instead of a fixed list of metafeatures."""
