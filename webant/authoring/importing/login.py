"""The sitemap's sign-in as a <login>. A password becomes a secret param, and is never written."""

import re
from urllib.parse import unquote, unquote_plus

from webant.authoring.importing.columns import Names
from webant.authoring.importing.jquery import plain_css
from webant.authoring.importing.notes import Notes
from webant.authoring.importing.sitemap import Action, Sitemap
from webant.errors import Mistake, quoted
from webant.language.checks import url_problem
from webant.language.writer import Draft, literal
from webant.reasons import Reason

_MOST_ACTIONS = 50
_TYPED = ("input", "textInput", "passwordInput")
_SECRET = re.compile(r"pass(?!port|eng)|pwd|\bpw\b|\bpin\b|secret|token|密码", re.IGNORECASE)
_CREDENTIALS = re.compile(r"(?<=://)([^/?#:@]*):?([^/?#]*)@")
_NAME = re.compile(r"""\[\s*name\s*=\s*(?:"([^"]+)"|'([^']+)'|([^\]\s]+))\s*\][^\s]*$""")
_ID = re.compile(r"#([\w-]++)[^\s#]*+$")


class SignIn:
    """`params` and `login` are complete once every start URL has gone through `request`."""

    def __init__(self, sitemap: Sitemap, names: Names, notes: Notes) -> None:
        self._sitemap, self._names, self._notes = sitemap, names, notes
        if len(sitemap.actions) > _MOST_ACTIONS:
            raise Mistake(Reason("import.too_many_actions", most_actions=_MOST_ACTIONS))
        self._typed = [one for one in sitemap.actions if one.type in _TYPED]
        self._passwords = {one.value for one in self._typed if _is_secret(one)} - {""}
        self._secrets: dict[str, str] = {}
        self.params: list[Draft] = []
        self.login: Draft | None = None
        if not sitemap.actions:
            return
        if not sitemap.is_set_up:
            notes.add(None, Reason("import.setup_off"))
        elif any(map(_is_secret, self._typed)):
            self.login = self._form()
        else:
            remedy = Reason("import.send_cookie")
            notes.add(None, Reason("import.no_password", remedy=remedy))

    def request(self, url: str) -> tuple[str, list[Draft]]:
        """The URL without any password, and the children of its request that put one back."""
        if found := _CREDENTIALS.search(url.partition("?")[0]):
            url = url[: found.start()] + url[found.end() :]
            self._basic(url, unquote(found[1]), unquote(found[2]))
        address, mark, query = url.partition("?")
        kept, children = [], []
        for pair in query.split("&"):
            name, _, value = map(unquote_plus, pair.partition("="))
            if value in self._passwords and name.strip():
                children.append(Draft("query", {"name": name, "value": self._secret(value)}))
            else:
                kept.append(pair)
        return address + mark * bool(kept) + "&".join(kept), children

    def _secret(self, value: str) -> str:
        if value not in self._secrets:
            name = self._secrets[value] = self._names.new("password")
            self.params.append(Draft("param", {"name": name, "type": "secret"}))
            self._notes.add(None, Reason("import.password_not_copied", name=name), self.params[-1])
        return f"{{{{ {self._secrets[value]} }}}}"

    def _text(self, wanted: str, value: str) -> str:
        name = self._names.new(wanted, "typed")
        is_safe = not any(password in value for password in self._passwords)
        self.params.append(Draft("param", {"name": name, "default": value if is_safe else None}))
        return f"{{{{ {name} }}}}"

    def _basic(self, url: str, user: str, password: str) -> None:
        # A name alone is a token.
        self._passwords |= {password or user} - {""}
        origin = re.sub(r"(?<=[^:/])[/?#].*", "/", url, flags=re.DOTALL)
        if self.login or not password or url_problem(origin):
            self._notes.add(None, Reason("import.user_left_out"))
            return
        values = {"user": self._text("user", user), "password": self._secret(password)}
        self.login = Draft("login", {"type": "basic", "url": literal(origin), **values})

    def _form(self) -> Draft | None:
        actions = self._sitemap.actions
        password = next(filter(_is_secret, self._typed))
        before = actions[: actions.index(password)]
        opened = [one.url for one in before if one.type == "openUrl"] or [self._sitemap.start_urls[0]]
        url, children = self.request(_CREDENTIALS.sub("", opened[-1].strip(), 1))
        if url_problem(url):
            self._notes.add(None, Reason("import.login_left_out"))
            return None
        form = plain_css(password.selector) or "input[type=password]"
        login = Draft("login", {"url": literal(url), "form": form, "ok": plain_css(self._sitemap.signed_in)}, children)
        for one in self._typed:
            usual = "password" if _is_secret(one) else "username"
            name = _name_of(one.selector)
            if not name:
                name = found[1] if (found := _ID.search(one.selector.strip())) else usual
                self._notes.add(
                    None, Reason("import.field_guessed", selector=quoted(one.selector), name=quoted(name)), login
                )
            value = self._secret(one.value) if _is_secret(one) else self._text("user", one.value)
            login.children.append(Draft("data", {"name": name, "value": value}))
        message = Reason("import.form_sent")
        # Opening the form and pressing its button are the two other steps that it takes.
        others = len(actions) - len(self._typed) - any(one.type == "openUrl" for one in before) - 1
        if others > 0:
            message = Reason("import.steps_left_out", message=message, others=others)
        self._notes.add(None, Reason("import.if_script_signs_in", message=message), login)
        return login


def _is_secret(action: Action) -> bool:
    """Older sitemaps have one type for whatever is typed."""
    return action.type == "passwordInput" or bool(_SECRET.search("".join(action.selector.split()[-1:])))


def _name_of(selector: str) -> str:
    found = _NAME.search(selector.strip())
    return "".join(filter(None, found.groups())).strip() if found else ""
