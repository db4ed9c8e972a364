"""Latent semantic analysis: texts as a few numbers, from their words and character n-grams.

A text's TF-IDF vector is the sum of its words' vectors, so only distinct words are cut into
n-grams. scikit-learn's vectorisers cut every text in Python, and take minutes for a million.

Saved models hold an `Embedding`, so the way in which terms are hashed must never change.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

_HASH_BITS = 20
_GOLDEN_RATIO = np.uint32(2654435761)  # Knuth's multiplicative hash
_WORD_WEIGHT = 3  # beside 1 for each of its n-grams
_MOST_TERMS = 8000
_SAMPLED_CHARACTERS = 400_000
_CHUNK_CHARACTERS = 2_000_000


@dataclass(frozen=True, eq=False)
class Embedding:
    characters: int  # that are read of a text
    terms: np.ndarray  # (t,) hashes
    vectors: np.ndarray  # (t, dimensions), weighted by inverse document frequency

    @property
    def dimensions(self) -> int:
        return self.vectors.shape[1]

    def embed(self, texts: pd.Series) -> np.ndarray:
        """Rows of length 1, or of zeros for a text with no known term."""
        embedded = np.zeros((len(texts), self.dimensions), order="F")
        if not self.dimensions:
            return embedded
        step = _CHUNK_CHARACTERS // self.characters
        for start in range(0, len(texts), step):
            counts, words = _count_words(texts.iloc[start : start + step], self.characters)
            of_words = _count_terms(words)[:, self.terms] @ self.vectors
            embedded[start : start + step] = normalize(counts @ of_words)
        return embedded


def learn_embedding(texts: pd.Series, dimensions: int, characters: int, effort: float) -> Embedding:
    """From a sample of the distinct `texts`, whose size is `effort` times the usual one."""
    shuffled = np.random.default_rng(0).permutation(len(texts))
    read = np.minimum(texts.str.len().to_numpy(), characters)[shuffled].cumsum()
    enough = max(10 * dimensions, int(np.searchsorted(read, effort * _SAMPLED_CHARACTERS)))
    counts, words = _count_words(texts.iloc[shuffled[:enough]], characters)
    frequencies = counts @ _count_terms(words)

    terms, documents = np.unique(frequencies.indices, return_counts=True)
    common = np.argsort(-documents, kind="stable")[: min(_MOST_TERMS, (documents > 1).sum())]
    terms, rarity = terms[common], 1 + np.log(counts.shape[0] / documents[common])
    if not len(terms):
        return Embedding(characters, terms, np.empty((0, 0), np.float32))
    tf_idf = normalize(frequencies[:, terms] * rarity.astype(np.float32))
    _, lengths, axes = randomized_svd(tf_idf, dimensions, n_iter=3, random_state=0)
    axes = axes[lengths > 1e-4 * lengths[0]]  # the others hold rounding errors
    return Embedding(characters, terms, np.ascontiguousarray((axes * rarity).T, np.float32))


def _count_words(texts: pd.Series, characters: int) -> tuple[sparse.csr_array, pa.Array]:
    """How often each text has each word, and the words."""
    cut = pc.utf8_slice_codeunits(pa.chunked_array(pa.array(texts)).combine_chunks(), 0, characters)
    split = pc.ascii_split_whitespace(pc.utf8_lower(cut))
    encoded = pc.dictionary_encode(split.flatten())
    entries = np.ones(len(encoded), np.float32), np.array(encoded.indices), np.array(split.offsets)
    return sparse.csr_array(entries, (len(texts), len(encoded.dictionary))), encoded.dictionary


def _count_terms(words: pa.Array) -> sparse.csr_array:
    """Each word's terms by their hashes: the word itself, and its runs of three and four bytes."""
    padded = pc.binary_join_element_wise(" ", words.cast(pa.string()), " ", "")
    lengths = np.asarray(pc.binary_length(padded))
    ends, word = lengths.cumsum(), np.repeat(np.arange(len(words)), lengths)
    text = np.frombuffer(padded.buffers()[2], np.uint8, len(word))
    text = np.append(text, np.zeros(3, np.uint8)).astype(np.uint32)
    threes = text[:-3] << 16 | text[1:-2] << 8 | text[2:-1]
    fours = threes << 8 | text[3:]
    left = ends[word] - np.arange(len(word))
    whole = np.add.reduceat(_mix(threes) * (left >= 3), ends - lengths, dtype=np.uint32)

    rows = np.concatenate([np.arange(len(words)), word[left >= 3], word[left >= 4]])
    hashes = _mix(np.concatenate([whole, threes[left >= 3], fours[left >= 4]])) % 2**_HASH_BITS
    weights = np.ones(len(rows), np.float32)
    weights[: len(words)] = _WORD_WEIGHT * (lengths > 2)  # an empty text has one empty word
    return sparse.csr_array((weights, (rows, hashes)), (len(words), 2**_HASH_BITS))


def _mix(numbers: np.ndarray) -> np.ndarray:
    spread = numbers * _GOLDEN_RATIO
    return spread ^ spread >> 15
