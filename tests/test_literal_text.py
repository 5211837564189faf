"""Text that goes round the catalogue: written straight into a template, a script or a message."""

import ast
import re
from pathlib import Path

import lxml.html
import pytest
from jinja2 import nodes

import tahsil
from tahsil.web.rendering import environment

SOURCE = Path(tahsil.__file__).parent
# The same in both languages.
NAMES = re.compile(
    r"Tahsil|Excel|CSV|PDF|IBAN|KDV|ETTN|POS|TRY|API|GET|Enter|3-D Secure|Türkçe|Türkiye|English"
    r"|STARTTLS|SSL/TLS"
)
# The API's reference is English, as the API is, and Luca's file has Luca's own headings.
IN_ONE_LANGUAGE = {"api_reference.html", "luca.py"}
SPOKEN = "//text() | //@title | //@alt | //@placeholder | //@aria-label"
CAPITALISED = re.compile(r"\b[A-ZÇĞİÖŞÜ][a-zçğıöşü]+")
SENTENCE = re.compile(r"\b[A-ZÇĞİÖŞÜ][a-zçğıöşü]* [a-zçğıöşü]{2,}")
SHOWN = {"Done", "Moment", "Step", "Column", "Listing", "print", "warn"}
REFUSALS = {"Refusal", "NotFound", "Forbidden", "Conflict", "TooLarge", "Unavailable"}


def in_template(source):
    tree = environment().parse(source)
    # Each expression leaves a sign behind it, so that the HTML around it still parses.
    markup = "§".join(data.data for data in tree.find_all(nodes.TemplateData))
    texts = lxml.html.fromstring(f"<div>{markup.replace('<§', '<div')}</div>").xpath(SPOKEN)
    found = [text.strip() for text in texts if re.search(r"[^\W\d]{2}", NAMES.sub("", text))]
    messages = {
        id(call.args[0])
        for call in tree.find_all(nodes.Call)
        if getattr(call.node, "name", "") == "_"
    }
    constants = [each.value for each in tree.find_all(nodes.Const) if id(each) not in messages]
    constants = [value for value in constants if isinstance(value, str)]
    return found + [text for text in constants if CAPITALISED.search(NAMES.sub("", text))]


def in_script(source):
    code = re.sub(r"(?ms)(^|\s)//.*?$|/\*.*?\*/", "", source)
    written = re.findall(
        r"""(?:textContent|innerText|innerHTML|placeholder)\s*[=:]\s*["`]\w.*""", code
    )
    strings = re.findall(r""""[^"\n]*"|`[^`]*`""", code)
    return written + [text for text in strings if SENTENCE.search(text)]


def in_module(source):
    return [
        part.value
        for call in ast.walk(ast.parse(source))
        if isinstance(call, ast.Call) and getattr(call.func, "id", "") in SHOWN | REFUSALS
        for argument in call.args
        for part in (argument.values if isinstance(argument, ast.JoinedStr) else [argument])
        if isinstance(part, ast.Constant) and isinstance(part.value, str)
        if CAPITALISED.search(NAMES.sub("", part.value))
    ]


@pytest.mark.parametrize(
    ("pattern", "find"), [("*.html", in_template), ("*.js", in_script), ("*.py", in_module)]
)
def test_no_text_goes_round_the_catalogue(pattern, find):
    paths = [path for path in SOURCE.rglob(pattern) if path.name not in IN_ONE_LANGUAGE]
    found = {path.name: texts for path in paths if (texts := find(path.read_text("utf-8")))}
    assert paths and found == {}


@pytest.mark.parametrize(
    ("find", "source"),
    [
        (in_template, "<p>{{ amount }} paid</p>"),
        (in_template, '<input placeholder="ara">'),
        (in_template, '{{ ui.link("Kaydet", "/") }}'),
        (in_script, 'note.textContent = "copied";'),
        (in_script, 'alert("That failed");'),
        (in_module, 'raise Refusal(f"Too many: {count}")'),
    ],
)
def test_such_text_is_noticed(find, source):
    assert find(source)
