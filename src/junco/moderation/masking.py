"""One-time codes and card numbers are hidden before a message is stored, or any hash of it."""

import re

MASK = "•"

_MAY_HOLD_ONE = re.compile(r"\d")
_CODE = r"(?<![0-9A-Za-z+$£€₽₹])(?:\d{3,4}[ -]\d{3,4}|\d{4,8}|(?=[A-Z]{0,7}\d)[A-Z0-9]{5,8})(?![0-9A-Za-z])"
_SIX_DIGITS = r"(?<![\d$£€₽₹+])\d{3}-?\d{3}(?!-?\d)"
_CODE_WORDS = re.compile(
    r"cod[eio]|códig|kod|otp|pin\b|tan\b|passw|2fa|verif|senha|clave|şifre|mã|код|парол|رمز|کد|कोड|ओटीपी|কোড|รหัส"
    r"|验证|驗證|校验|密码|コード|認証|인증"
)
# Where a message sends its reader must stay: it is what a moderator judges by, and what tells campaigns apart.
_CONTACTS = (
    r"(?:@|\b(?:t|wa|telegram)\.me/)[A-Za-z0-9_]++",
    r"(?<=://)[\w.-]++",
    r"(?<![\w.-])[a-z][a-z0-9-]*+(?:\.[a-z0-9-]++(?=\.\w))*+\.[a-z]{2,}+(?!\w)",
    # A phone number, but not a code that runs into a date.
    r"(?:\+|(?<!\d)(?!\d{6}\D|[1-9]\d{3,7}\D))\d(?:[ ()-]{0,2}+\d){9,12}(?!\d)",
    r"(?<!\d)\d{5}[ -]\d{5}(?!\d)",
)
_ANNOUNCED, _UNANNOUNCED = (
    re.compile(f"{'|'.join(_CONTACTS)}|(?P<code>{codes})") for codes in (f"{_CODE}|{_SIX_DIGITS}", _SIX_DIGITS)
)
_ANY_SIX_DIGITS = re.compile(r"\d\d\d-?\d\d\d")
# All but its last four digits, which tell one payee from another.
_CARD = re.compile(r"(?P<code>[2-6](?<![\d+].)\d{3}(?:[ -]?\d{4}){2})(?=[ -]?\d{4}(?!\d))")


def mask_codes(text: str) -> str:
    """Cards and six digits are always masked, and other codes where a word announces one. Offsets still hold.

    >>> mask_codes("Your code is 4829"), mask_codes("G-482913 for Google"), mask_codes("Win 5000 now")
    ('Your code is ••••', 'G-•••••• for Google', 'Win 5000 now')
    """
    if not _MAY_HOLD_ONE.search(text):
        return text
    text = _CARD.sub(_masked, text)
    if _CODE_WORDS.search(text.lower()):
        return _ANNOUNCED.sub(_masked, text)
    return _UNANNOUNCED.sub(_masked, text) if _ANY_SIX_DIGITS.search(text) else text


def _masked(found: re.Match[str]) -> str:
    return MASK * len(found[0]) if found["code"] else found[0]


def with_stand_in_codes(text: str) -> str:
    """For learning, so that the mask does not become a feature."""
    return re.sub(f"{MASK}{{4,}}", lambda mask: "0" * len(mask[0]), text)
