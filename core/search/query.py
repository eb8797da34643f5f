"""The query language: a sentence, or a weighted sum of words, quoted phrases and photos.

People type hyphens, slashes and brackets in ordinary text, so a sign is an operator only where it
can't be part of the words round it.
"""

import re
from dataclasses import dataclass

from core.errors import ImpastoError
from core.files import printable
from core.folders import is_picture

MAX_CHARACTERS, MAX_TERMS = 1000, 32
_LOOKALIKES = str.maketrans("\u201c\u201d\u201e\u2212\u2013\uff0b\uff0d\uff0a\uff0f\uff08\uff09", '"""--+-*/()')
_NUMBER = r"(?:\d+(?:[.,]\d+)?|\.\d+)"
_SIGNS = re.compile(
    rf"""(?P<quote>(?<!\d)"[^"]*")
    | (?P<text>(?<![^\s(+*])(?:\.\.?/|~/|/(?=[^\W\d]))[^\s"+*()]*  # a path
        | (?<=\w)\+\+(?!\w) | (?<=\d)\+(?=\s+[^\W\d]|$) | ^\s*-(?={_NUMBER}(?![\d.,]*\s*[*/\u00d7])))
    | (?P<sign>
        [+()] | (?<!\d)"
        | (?<![^\s()"+*/])- | (?<=\d)-(?={_NUMBER}\s*\*)
        | (?<![^\W\d])\* | \*(?![^\W\d]) | (?<=\d)\s?\u00d7(?!\s*\d)
        | (?<!\d)/(?=\s*-?{_NUMBER}\s*(?:$|[-+*/)])) | /(?=\s*{_NUMBER}\s*\*) | (?<=\))\s*/(?!\s*[^\W\d])
    )""",
    re.VERBOSE,
)
_OPERATORS = ("+", "-", "*", "/")
_Sum = dict[str, float]


class QueryError(ImpastoError):
    pass


@dataclass(frozen=True)
class Term:
    text: str
    weight: float = 1.0

    @property
    def is_photo(self) -> bool:
        return is_picture(self.text)


@dataclass(frozen=True)
class _Token:
    kind: str  # an operator, a bracket, "text", "quote", a lone '"', or "end"
    start: int
    end: int


def show(terms: list[Term]) -> str:
    """The query as it was understood, in a form that parses back to the same."""
    parts = []
    for term in terms:
        size = f"{abs(term.weight):.6f}".rstrip("0").rstrip(".")
        parts += ["-" if term.weight < 0 else "+", f'{"" if size == "1" else size + "*"}"{term.text}"']
    return " ".join(parts).removeprefix("+ ")


def parse(query: str, beside_photo: bool = False) -> list[Term]:
    """`beside_photo` says that a photo will be added, so that the query may only subtract."""
    if len(query) > MAX_CHARACTERS:
        raise QueryError(f"The query has {len(query):,} characters; the limit is {MAX_CHARACTERS:,}.")
    if not any(character.isalnum() or ord(character) > 0x2600 for character in query):
        raise QueryError("The query holds no words; type what to look for.")
    terms = _Parser(printable(query)).terms()
    if not beside_photo and all(term.weight < 0 for term in terms):
        raise QueryError(f"The query only subtracts; add something to look for, as in: photo - {terms[0].text}")
    return terms


class _Parser:
    def __init__(self, query: str) -> None:
        self.query, self.plain = query, query.translate(_LOOKALIKES)
        self.tokens = self._join_words(self._fold_text_brackets(self._split()))
        self.position = self.count = 0
        self.spellings: dict[str, str] = {}

    def terms(self) -> list[Term]:
        if not any(token.kind in _OPERATORS for token in self.tokens):
            lone = len(self.tokens) == 2 and self.tokens[0].kind == "quote"
            return [Term(self._words(self.tokens[0] if lone else _Token("text", 0, len(self.query))))]
        total = self._sum(0)
        if self._next().kind != "end":
            raise self._unexpected()
        if isinstance(total, float):
            raise QueryError("The query holds only numbers; put it in quotes to search for them as words.")
        if not all(abs(weight) < 1e6 for weight in total.values()):
            raise QueryError("A weight in the query is over a million.")
        terms = [Term(self.spellings[key], weight) for key, weight in total.items() if abs(weight) >= 1e-6]
        if not terms:
            raise QueryError(
                f"The query cancels itself out: {next(iter(self.spellings.values()))!r} adds up to nothing."
            )
        return terms

    def _split(self) -> list[_Token]:
        tokens, done = [], 0
        for match in _SIGNS.finditer(self.plain):
            if self.plain[done : match.start()].strip():
                tokens.append(_Token("text", done, match.start()))
            kind = match.group().strip().replace("\u00d7", "*") if match.lastgroup == "sign" else str(match.lastgroup)
            tokens.append(_Token(kind, *match.span()))
            done = match.end()
        if self.plain[done:].strip():
            tokens.append(_Token("text", done, len(self.plain)))
        return [*tokens, _Token("end", len(self.plain), len(self.plain))]

    @staticmethod
    def _fold_text_brackets(tokens: list[_Token]) -> list[_Token]:
        """Brackets that touch words on the outside, as in a caption, are words with all that they hold."""
        folded: list[_Token] = []
        opened: list[int] = []
        for number, token in enumerate(tokens):
            folded.append(token)
            if token.kind == "(":
                opened.append(len(folded) - 1)
            elif token.kind == ")" and opened:
                first = opened.pop()
                if tokens[number + 1].kind == "text" or (first and folded[first - 1].kind == "text"):
                    folded[first:] = [_Token("text", folded[first].start, token.end)]
        return folded

    @staticmethod
    def _join_words(tokens: list[_Token]) -> list[_Token]:
        joined: list[_Token] = []
        for token in tokens:
            if joined and {joined[-1].kind, token.kind} <= {"text", "quote"}:
                token = _Token("text", joined.pop().start, token.end)
            joined.append(token)
        return joined

    def _next(self) -> _Token:
        return self.tokens[self.position]

    def _take(self) -> _Token:
        self.position += 1
        return self.tokens[self.position - 1]

    def _words(self, token: _Token) -> str:
        inset = token.kind == "quote"
        words = self.query[token.start + inset : token.end - inset].strip()
        if not words:
            raise self._error(token, "There is nothing between the quotes")
        return words if is_picture(words) else " ".join(words.split())

    def _sum(self, depth: int) -> _Sum | float:
        total = self._product(depth)
        while self._next().kind in ("+", "-"):
            sign = self._take()
            other = self._product(depth)
            if isinstance(total, float) or isinstance(other, float):
                raise self._error(sign, "A number can't be added to words; put it in quotes to search for it")
            for key, weight in other.items():
                total[key] = total.get(key, 0) + (weight if sign.kind == "+" else -weight)
        return total

    def _product(self, depth: int) -> _Sum | float:
        value = self._operand(depth, weighting=False)
        while self._next().kind in ("*", "/"):
            sign = self._take()
            other = self._operand(depth, weighting=sign.kind == "/" or not isinstance(value, float))
            if isinstance(value, float) and sign.kind == "*":
                value, other = other, value
            if not isinstance(other, float):
                raise self._error(sign, f"{sign.kind!r} needs a number, as in 2*dog or (dog + cat)/2")
            if sign.kind == "/" and other == 0:
                raise self._error(sign, "The query divides by zero")
            value = _scaled(value, other if sign.kind == "*" else 1 / other)
        return value

    def _operand(self, depth: int, weighting: bool) -> _Sum | float:
        if depth > MAX_TERMS:
            raise QueryError(f"The query is nested more than {MAX_TERMS} deep.")
        if self._next().kind not in ("+", "-", "(", "text", "quote"):
            raise self._unexpected()
        token = self._take()
        if token.kind in ("+", "-"):
            if self.position > 1 and self.tokens[self.position - 2].kind == token.kind:
                raise self._error(token, f"There is a second {token.kind!r}")
            return _scaled(self._operand(depth + 1, weighting), -1.0 if token.kind == "-" else 1.0)
        if token.kind == "(":
            inner = self._sum(depth + 1)
            if self._next().kind != ")":
                raise self._error(token, "A '(' is never closed") if self._next().kind == "end" else self._unexpected()
            self._take()
            return inner
        words = self._words(token)
        if token.kind == "text" and re.fullmatch(_NUMBER, words) and (weighting or self._next().kind in ("*", "/")):
            return float(words.replace(",", "."))
        self.count += 1
        if self.count > MAX_TERMS:
            raise QueryError(f"The query has more than {MAX_TERMS} terms, which is the limit.")
        key = words if is_picture(words) else words.casefold()
        self.spellings.setdefault(key, words)
        return {key: 1.0}

    def _unexpected(self) -> QueryError:
        token = self._next()
        if token.kind == "end":
            before = self.tokens[self.position - 1]
            return self._error(before, f"A word is missing after the {before.kind!r}")
        if token.kind == '"':
            return self._error(token, "A quote is never closed")
        return self._error(token, f"There is an unexpected {self.query[token.start : token.end].strip()!r}")

    @staticmethod
    def _error(token: _Token, cause: str) -> QueryError:
        return QueryError(f"{cause} (at character {token.start + 1}).")


def _scaled(value: _Sum | float, factor: float) -> _Sum | float:
    return value * factor if isinstance(value, float) else {key: weight * factor for key, weight in value.items()}
