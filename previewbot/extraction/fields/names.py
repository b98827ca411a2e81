"""Telling people's names from the other words in a byline."""

from previewbot.extraction.fields.timestamps import find_day
from previewbot.extraction.page.lazy import regex

# What introduces a name.
_BY = (
    r"(?:(?:written|posted|published|words|text|story|article"
    r"|(?:ein )?(?:gast|blog[- ]?)?(?:beitrag|artikel)|geschrieben"
    r"|verfasst|veröffentlicht|erstellt|gepostet|eingestellt"
    r"|écrit|publié|posté|rédigé|escrito|publicado|postado|scritto|a cura|geschreven|geplaatst"
    r"|skriven|skrivet|postad|dodane|napisane|ditulis|diposting|đăng|viết) )?"
    r"(?:by|von|par|por|door|di|av|af|przez|od|oleh|bởi)\b:?"
    r"|(?:(?:scritto|pubblicato|inserito) da|(?:scris|publicat|postat) de|بقلم|بواسطة|نوشته شده توسط)\b:?"
    r"|(?:authors?|aut(?:or(?:in|en|innen|a|e|es)?|eure?s?|rice)|text(?: ?(?:&|und|and) ?\w+)?|words"
    r"|yazar|penulis|szerző|tác giả|tekst|texte?o?|verfasser(?:in)?|författare|yazan|napsala?|írta"
    r"|автор|текст|الكاتب|المؤلف|نویسنده|作者|著者|投稿者|執筆者?|記者|记者|文|글|글쓴이|저자|작성자) ?[:：/]"
    r"|autor(?:in|en|innen)? (?=(?-i:[A-Z]))"
)
BY_AT_START = regex(rf"(?i)^\W{{0,6}}(?:{_BY}) ?")
BY_ANYWHERE = regex(rf"(?i)(?<!\w)(?:{_BY}) ?")

_JOINS = regex(r"(?i) ?[,;、] ?(?:and |und )?| (?:and|und|et|y|e|en|och|og|i|и|&|\+) ")
_END = regex(r"[|·•(\[/:@\d]| [-–—] |(?<=\w{3})\. ")
_PARTICLES = frozenset("van von der den de del della di da dos do du la le el al bin ben zu ter ten".split())  # noqa: SIM905
_NOT_NAMES = regex(
    r"(?i)(?:admin\w*|webmaster|root|user|unknown|unbekannt|anonym\w*|guest|gast|auth?or\w*|auteur|name|by|von|default"
    r"|about|über|follow|share|teilen|more|mehr|all|alle|view|read|contact|kontakt|e-?mail|twitter|facebook|home"
    r"|posted|published|updated|veröffentlicht|aktualisiert|comments?|kommentare?|photos?|fotos?|wordpress|super user"
    r"|editor|edited|reporter|correspondent|writer|senior|staff|contributor|redakteur(?:in)?|datum|date|uhr|on|am|in|at"
    r"|find|search|suchbegriff|(?:user|benutzer) ?name|members?|mitglied|moderator|reply|quote|profile|website"
    r"|illustration(?:en|s)?|subscribe|log ?in|register(?:ed)?"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:mon|diens|donners|frei|sams|sonn)tag|mittwoch)"
)
_TWICE = regex(r"^(\S+ .+?) ?\1$")  # Once for the eye and once for screen readers.
_TWO_NAMES = regex(r"^(\S+(?: \S+){1,3}) (?:og|och|et|и) ((?![a-z])\S+(?: \S+){1,3})$")
_ADDRESS = regex(r"(?i)https?:|www\.|^/|\S(?:@|\[at\])\S|^@|\.(?:com|org|net)/|^[\d\W]+$")


def declared_name(text: str) -> str | None:
    """A name that a tag gives is taken on trust, unless it is an address or a content system's default."""
    name = BY_AT_START.sub("", text, 1) if text[:3].lower() not in ("di ", "od ", "av ", "af ") else text
    if date := find_day(name):  # Some templates put the whole byline into the tag.
        name = name[: date.start]
    name = _TWO_NAMES.sub(r"\1, \2", _TWICE.sub(r"\1", name[:300].strip(" ,;|")))
    name = _without_job(name)
    if not 1 < len(name) <= 200 or _ADDRESS.search(name) or _NOT_NAMES.fullmatch(name) or _is_place(name):
        return None
    return name


def names_in(text: str, fewest_words: int = 2) -> list[str]:
    """The names with which a byline begins: "By Ada Example and Bo Sample on 3 May" has two."""
    names: list[str] = []
    byline = _END.split(BY_AT_START.sub("", text[:200], 1), 1)[0]
    for piece in _JOINS.split(byline):
        words = _TWICE.sub(r"\1", piece.strip()).split()
        name = _leading_name(words)
        if not (fewest_words if not names else 2) <= len(name) <= 4 and not _is_ideographic(name):
            break
        names.append(" ".join(name).rstrip("."))
        if len(name) < len(words):
            break
    return names


def _leading_name(words: list[str]) -> list[str]:
    name: list[str] = []
    for word in words:
        is_particle = bool(name) and word in _PARTICLES
        if not is_particle and (not word[0].isalpha() or word[0].islower() or _NOT_NAMES.fullmatch(word)):
            break
        if len(name) > 1 and len(word) > 2 and word.isalpha() and word.isupper() and not name[-1].isupper():
            break  # Ada Example GULL NEWS
        name.append(word)
    while name and name[-1] in _PARTICLES:
        name.pop()
    return name


def _without_job(text: str) -> str:
    """As in "Ada Example, professor of marine biology". A list of names has no such run of lower-case words."""
    name, _, rest = text.partition(", ")
    if " " not in name or not rest or names_in(name) != [name]:
        return text
    words = _JOINS.sub(" ", rest).split()
    return name if 2 * sum(word.islower() and word not in _PARTICLES for word in words) >= len(words) > 1 else text


def _is_place(name: str) -> bool:
    """As in "Lyon, France"."""
    town, _, country = name.partition(", ")
    if not country or " " in town:
        return False
    from babel import Locale  # Few names get this far.

    return country in Locale("en").territories.values()


def _is_ideographic(words: list[str]) -> bool:
    return len(words) == 1 and 2 <= len(words[0]) <= 6 and min(words[0]) > "\u2e7f"
