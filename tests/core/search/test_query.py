from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.search.query import QueryError, parse, show

words = st.from_regex(r"[a-z]{1,6}([ -][a-z]{1,6}){0,2}", fullmatch=True)


def weights(query):
    return {term.text: term.weight for term in parse(query)}


@pytest.mark.parametrize(
    "query",
    [
        *("t-shirt", "black-and-white", "24/7 shop", "open 24/7", "9/11", "a dog (brown) runs", "(left) a dog", "c++"),
        *("a cat (black - white) sleeps", "f/2 lens", "cat/dog", "18+ sign", "4\u00d74 truck", "-5 degrees", "2 dogs"),
        *(
            '12" record',
            'a sign saying "stop" in red',
            "smile :)",
            "short- and long-haired",
            "\u72ac",
            "covid-19",
            "2019",
        ),
    ],
)
def test_ordinary_text_is_just_words(query):
    assert weights(query) == {query: 1}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("sail + boat", {"sail": 1, "boat": 1}),
        ("sail+boat", {"sail": 1, "boat": 1}),
        ("boat - sail", {"boat": 1, "sail": -1}),
        ("boat -sail", {"boat": 1, "sail": -1}),
        ("boat \u2013 sail", {"boat": 1, "sail": -1}),
        ("(engine+boat)/2", {"engine": 0.5, "boat": 0.5}),
        ("( engine + boat ) / 2", {"engine": 0.5, "boat": 0.5}),
        ("2*dog + 0.5*beach", {"dog": 2, "beach": 0.5}),
        ("dog*2 + 0,5 * beach", {"dog": 2, "beach": 0.5}),
        ("1/2*dog - (cat - 2*cow)", {"dog": 0.5, "cat": -1, "cow": 2}),
        ("dog/2 + cat", {"dog": 0.5, "cat": 1}),
        ("-0.5*cat + dog + Dog", {"cat": -0.5, "dog": 2}),
        ('"a + b" + \u201cred car\u201d', {"a + b": 1, "red car": 1}),
        ("t-shirt + 24/7 shop - dog (brown)", {"t-shirt": 1, "24/7 shop": 1, "dog (brown)": -1}),
        ("./2019/7/me-2 (1).jpg + snow", {"./2019/7/me-2 (1).jpg": 1, "snow": 1}),
        ("2019 + beach", {"2019": 1, "beach": 1}),
    ],
)
def test_arithmetic(query, expected):
    assert weights(query) == expected


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("sail +", r"missing after the '\+' \(at character 6\)"),
        ("(sail + boat", r"never closed \(at character 1\)"),
        ("sail + boat)", r"unexpected '\)'"),
        ("sail + + boat", "second"),
        ("dog * cat", "needs a number"),
        ("(dog + cat)/0", "by zero"),
        ('"red car + dog', "quote is never closed"),
        ("dog - dog", "cancels itself out: 'dog'"),
        ("0*dog", "cancels"),
        ("-dog", "only subtracts"),
        ("  ", "no words"),
        ("a" * 1001, "limit is 1,000"),
        (" + ".join(f"w{n}" for n in range(33)), "more than 32 terms"),
        ("(" * 400 + "a+b" + ")" * 400, "nested"),
    ],
)
def test_errors_point_at_the_cause(query, cause):
    with pytest.raises(QueryError, match=cause):
        parse(query)


@given(st.text('ab 12.+-*/()"\u00d7', max_size=24) | st.text(max_size=24))
def test_any_text_parses_or_is_refused_clearly(query):
    with suppress(QueryError):
        assert all(term.text.strip() and 0 < abs(term.weight) < 1e6 for term in parse(query))


@given(st.dictionaries(words, st.sampled_from([-2, -1, -0.25, 0.5, 1, 3]), max_size=5), st.sampled_from(["", " "]))
def test_a_written_sum_parses_back(terms, gap):
    terms = {**terms, "leading": 1}
    query = "".join(f" {'-' if w < 0 else '+'}{gap}{abs(w)}{gap}*{gap}{text}" for text, w in terms.items())
    assert weights(query) == terms == weights(show(parse(query)))
