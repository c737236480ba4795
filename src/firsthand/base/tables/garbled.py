"""Noticing text that was saved in another old code page, and read as Windows-1252.

Nearly any bytes are valid Windows-1252, and a label file has too few words to tell which code page it is in. But other
alphabets come out as words that no Western European language has: the Russian word for a knife becomes "íîæ".
"""

import re

# The letters beyond ASCII that may share a word. Left out are Icelandic's, which Turkish comes out as, and the rare
# š, ž and ÿ, which the vowels of an old Mac come out as.
NORDIC_LETTERS = "åæøäöüéèêóòô"
OTHER_WESTERN_LETTERS = "àáâãäæçèéêëìíîïñòóôõöœùúûüßªº"
LONGEST_RUN = 3  # of such letters in one word
# Quotation marks, dashes and signs that may touch a word.
PUNCTUATION = "\u2018\u2019\u201c\u201d\u201e«»\u2013\u2014…•·°±\u00d7€£§®™¡\u00b4\u00a0\u00ad"
NOT_ASCII = rf"[^\x00-\x7f{PUNCTUATION}]"
ACCENTED_WORD = re.compile(rf"(?<![A-Za-z])[A-Za-z]*+{NOT_ASCII}(?:[A-Za-z]|{NOT_ASCII})*+")
# Portuguese has õ only before e. Elsewhere it is a garbled Hungarian letter.
UNLIKELY = re.compile(f"{NOT_ASCII}{{{LONGEST_RUN + 1}}}|õ(?!e)")
UNIT_OR_SIGN = re.compile(r"[cdkm]?m[²³]|s²|µ[a-z]{1,3}|.")


def garbled_word(text: str) -> re.Match[str] | None:
    """Return the first word that no Western European language could have, or None."""
    accepted = set()
    for match in ACCENTED_WORD.finditer(text):
        if match[0] not in accepted and not _is_western(match[0]):
            return match
        accepted.add(match[0])
    return None


def _is_western(word: str) -> bool:
    word = word.lower().removeprefix("¿")
    if not word or UNIT_OR_SIGN.fullmatch(word):
        return True
    if UNLIKELY.search(word) or not re.search("[a-z]", word):
        return False
    accented = {letter for letter in word if not letter.isascii()}
    return accented <= set(NORDIC_LETTERS) or accented <= set(OTHER_WESTERN_LETTERS)
