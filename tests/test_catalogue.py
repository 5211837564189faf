"""Every message has its Turkish, once, with the same fields."""

import json
import re
from collections import defaultdict
from functools import cache
from pathlib import Path
from string import Formatter

from babel.messages.extract import extract_from_dir

import tahsil
from tahsil.core.i18n import CATALOGUE_FOLDER, turkish


@cache
def messages():
    found = extract_from_dir(
        Path(tahsil.__file__).parent,
        [("**.py", "python"), ("**.html", "jinja2"), ("**.jinja", "jinja2")],
        {"**.html": {"silent": "false", "extensions": "jinja2.ext.do,jinja2.ext.loopcontrols"}},
        keywords={"_": (1,), "N_": (1,)},
        directory_filter=lambda folder: not folder.endswith("__pycache__"),
    )
    return {message: path for path, _line, message, *_rest in found}


def fields(text):
    return {name for _text, name, _format, _conversion in Formatter().parse(text) if name}


def test_every_message_is_translated():
    assert {text: path for text, path in messages().items() if text not in turkish()} == {}


def test_no_translation_is_unused():
    assert sorted(set(turkish()) - set(messages())) == []


def test_a_translation_keeps_the_fields():
    assert [text for text, own in turkish().items() if fields(text) != fields(own)] == []


def test_a_message_is_translated_one_way():
    translations = defaultdict(dict)
    for path in CATALOGUE_FOLDER.glob("*.json"):
        for text, own in json.loads(path.read_bytes()).items():
            translations[text][own] = path.name
    assert {text: ways for text, ways in translations.items() if len(ways) > 1} == {}


# Each thing has one name. On the left is what has crept in before.
USUAL_WORDS = {
    r"\bveya\b": "ya da",
    r"\bşirket": "firma",
    r"\bbütün\b": "tüm",
    r"ödeme bağlantı": "ödeme linki",
    r"ödeme yöntem": "ödeme şekli",
    r"banka satır": "banka hareketi",
    r"\bsağlayıcı(?!sı)": "ödeme kuruluşu",
    r"\bdemo\b(?!`)": "örnek firma",
    r"\bşifre(?!l|siz)": "parola",
}


def test_a_thing_has_one_turkish_name():
    strays = {
        own: usual
        for own in turkish().values()
        for stray, usual in USUAL_WORDS.items()
        if re.search(stray, own.lower())
    }
    assert strays == {}
