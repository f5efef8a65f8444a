"""Guesses which Windows code page some text was saved in."""

import re

_WESTERN = "cp1252"
# The letters beyond ASCII of the languages that each Latin code page serves.
_ALPHABETS = {
    _WESTERN: "àâæçéèêëîïôœùûüÿ äöüßé áéíñóúüºª áàâãçéêíóôõúºª àèéìòù åæøé åäöé áðéíóúýþæö",
    "cp1250": "áčďéěíňóřšťúůýž áäčďéíĺľňóôŕšťúýž ąćęłńóśźż áéíóöőúüű čćđšž ăâîşţ",
    "cp1254": "âçğıİîöşûü",
    "cp1257": "ąčęėįšųūž āčēģīķļņšūž äöõüšž",
}
_OTHER_SCRIPTS = ["cp1251", "cp1253", "cp1255", "cp1256", "cp874", "cp932", "gbk", "cp949", "cp950"]
_FOREIGN_WORD = re.compile(rb"[\x80-\xff]{4}|(?:[\x81-\x9f][\x40-\xfc]){3}|(?:[\xa1-\xf9].){5}")
_SIGN_IN_WORD = re.compile(r"[^\W\d][¡-¬®-³µ¶¸-¿\ufffd][^\W\d]")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_GUESS_BYTES = 1 << 16


def guess(data: bytes) -> tuple[str, str]:
    text = data.decode(errors="surrogateescape")
    strays = len(_STRAY_BYTE.findall(text))
    sound = len(text) - len(text.encode("ascii", "ignore")) - strays
    if sound >= 2 * strays or text.startswith("\ufeff"):
        # UTF-8 that a Windows program added a few characters to.
        return strays_as_western(text), "utf-8"
    codec = _code_page(data)
    return data.decode(codec, "replace"), codec


def strays_as_western(text: str) -> str:
    """`text`, decoded with surrogateescape, with its undecoded bytes read as Windows-1252."""
    return _STRAY_BYTE.sub(
        lambda stray: stray[0].encode(errors="surrogateescape").decode(_WESTERN, "replace"), text
    )


def _code_page(data: bytes) -> str:
    # Plain English lines say nothing of the code page, and would drown out those that do.
    telling = b"\n".join(line for line in data[:_GUESS_BYTES].splitlines() if not line.isascii())
    if not _FOREIGN_WORD.search(telling):
        # A note has too few accents for statistics, which take "São" for "Săo".
        return min(_ALPHABETS, key=lambda codec: _misfits(telling, codec))
    if exact := [codec for codec in _ALPHABETS if not _misfits(telling, codec)]:
        return exact[0]
    from charset_normalizer import from_bytes

    best = from_bytes(telling, cp_isolation=_OTHER_SCRIPTS, preemptive_behaviour=False).best()
    return best.encoding if best else _WESTERN


def _misfits(data: bytes, codec: str) -> int:
    """How many characters look wrong in the language that suits `data` best in this code page."""
    text = data.decode(codec, "replace")
    letters = [c for c in text if not c.isascii() and c.isalpha()]
    strangers = min(
        sum(c not in alphabet and c.lower() not in alphabet for c in letters)
        for alphabet in _ALPHABETS[codec].split()
    )
    return strangers + len(_SIGN_IN_WORD.findall(text)) + text.count("\ufffd")
