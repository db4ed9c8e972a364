"""Finds the encoding of a table, which has far less text to tell it by than prose has."""

import re
from pathlib import Path

import chardet

_SAMPLE_BYTES = 2**20
# What editors and spreadsheets save. With more to choose from, short files are misread.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "iso8859-2", "koi8-r"),
    *("cp932", "euc_jis_2004", "gb18030", "big5hkscs", "cp949"),
)
_WESTERN_LETTERS = ("äöüßé", "àâçéèêëîïôùûü", "áéíóúüñ", "áàâãçéêíóôú", "àèéìòù", "åæøé", "åäöé")
_WESTERN_SIGNS = re.compile(r"[\0-\x7f\xa0€°µ²×·ºª–—\u2018\u2019“”«»…®™]+|[£±©](?![a-z])|(?<=m)³")


def detect_encoding(path: Path) -> str:
    """chardet's answer, but for three kinds of label that it gets wrong in real tables."""
    sample = _telling_bytes(path)
    found = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)
    encoding = found["encoding"] or "utf-8"
    if encoding.startswith("utf"):
        return encoding
    if _is_western(sample):
        return "cp1252"
    if encoding == "cp949" and re.search("[一-龥]", sample.decode(encoding, "replace")):
        return "gb18030"  # Korean is written without the Chinese characters that this reading has
    return next((page for page in ("cp932", "euc_jp") if _is_kana(sample, page)), encoding)


def _telling_bytes(path: Path) -> bytes:
    """The first cells that are not ASCII, however late they come, without the numbers between."""
    with path.open("rb") as file:
        while block := file.read(_SAMPLE_BYTES):
            if b"\0" in block or block.startswith(b"\xef\xbb\xbf"):  # UTF-16, or a BOM
                return block
            if not block.isascii():
                cells = re.split(rb"[,;\t\r\n]", block + file.readline(_SAMPLE_BYTES))
                # After a space, a header such as `BMI (kg/m²)` is no signature of a bitmap.
                return b"".join(b" " + cell for cell in dict.fromkeys(cells) if not cell.isascii())
    return b""


def _is_western(sample: bytes) -> bool:
    """Whether one Western language can spell it. chardet reads `città` as `cittŕ`, `£5` as `Ł5`."""
    letters = set(_WESTERN_SIGNS.sub("", sample.decode("cp1252", "replace").lower()))
    return any(map(letters.issubset, _WESTERN_LETTERS))


def _is_kana(sample: bytes, encoding: str) -> bool:
    """chardet takes `りんご, みかん, ぶどう` for too uniform to be Japanese."""
    letters = [letter for letter in sample.decode(encoding, "replace") if not letter.isascii()]
    kana = sum("ぁ" <= letter <= "ー" for letter in letters)
    return kana > max(3, len(letters) / 2) and "\ufffd" not in letters
