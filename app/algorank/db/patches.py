"""Bytes compressed on their own, or as a patch to earlier ones that they mostly repeat."""

import sys

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

WINDOW_LOG = 31  # a patch may refer this many bits back, which spans two values of Postgres
MAGIC = b"\x28\xb5\x2f\xfd"


def compress(data: bytes, base: bytes | None = None) -> bytes:
    parameter = zstd.CompressionParameter
    options: dict[int, int] = {
        parameter.window_log: WINDOW_LOG,
        parameter.enable_long_distance_matching: True,
        parameter.checksum_flag: True,
    }
    return zstd.compress(data, options=options, zstd_dict=_prefix(base))


def decompress(stored: bytes, base: bytes | None = None) -> bytes:
    """Release 0.1.0 stored its bytes as they were."""
    if not stored.startswith(MAGIC):
        return stored
    options: dict[int, int] = {zstd.DecompressionParameter.window_log_max: WINDOW_LOG}
    return zstd.decompress(stored, options=options, zstd_dict=_prefix(base))


def _prefix(base: bytes | None) -> tuple[zstd.ZstdDict, int] | None:
    return zstd.ZstdDict(base, is_raw=True).as_prefix if base else None
