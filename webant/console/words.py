"""The console's languages. A message is English in the code, and Chinese in the catalogues in zh/."""

from contextvars import ContextVar
from functools import cache
from importlib.resources import files

from babel.messages.pofile import read_po
from starlette.requests import Request

LANGUAGES = {"en": "English", "zh": "简体中文"}
COOKIE = "language"
language: ContextVar[str] = ContextVar("language", default="en")


def speak_to(request: Request) -> None:
    """For the rest of this request: the language that was chosen, else the browser's first that we have."""
    accepted = (one.strip()[:2].lower() for one in request.headers.get("accept-language", "").split(","))
    language.set(next((one for one in (request.cookies.get(COOKIE), *accepted) if one in LANGUAGES), None) or "en")


@cache
def chinese() -> dict[str, str]:
    """By the English message, in the singular."""
    found = {}
    for file in (files("webant.console") / "zh").iterdir():
        with file.open("rb") as opened:
            for message in filter(lambda one: one.id, read_po(opened, "zh_Hans")):
                english, text = (one if isinstance(one, str) else one[0] for one in (message.id, message.string or ""))
                found[english] = text
    return found


def _(message: str) -> str:
    return chinese().get(message, message) if language.get() == "zh" else message


def N_(message: str) -> str:
    """Marks a message that is translated when it is used."""
    return message


def ngettext(one: str, many: str, count: int) -> str:
    return _(one) if count == 1 or language.get() == "zh" else many
