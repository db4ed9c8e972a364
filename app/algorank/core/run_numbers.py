"""A trial's number stays in the high bits of its repetition, so that a study keeps its order.

The low bits tell it from the trial with that number in another file.
"""

RUN_NUMBER_SHIFT = 16
MAX_RUN_NUMBER = 2**15 - 2  # number n is stored as n + 1, in a signed 32-bit integer
