"""Pickles from 0.1.0 look for the class here."""

from algorank import AlgorankSampler as AlgorankSampler
