"""Stored values, keys and libraries' messages, which no scan of the source can see."""

import re

import lxml.html
import pytest

from tahsil.core.i18n import turkish
from tests.support.crawling import crawl

# What a person reads. A field's hint may quote the name that another system gives to it.
READ = (
    "//body//text()[not(ancestor::*[@class='field-hint' or @lang='en'])] | //title/text()"
    " | //@title | //@placeholder | //@aria-label"
)
ADDRESSES = re.compile(r"\S*[@/]\S*|\{\w+\}|`.*?`|\S*[a-z]\.[a-z]\S*|X-IYZ\S*")
KEYS = re.compile(r"\b[a-z]+_[a-z_]+\b|\b(?:None|True|False)\b|\b\d{4}-\d\d-\d\d\b")
ALSO_TURKISH = {"bank", "post", "enter"}  # in banks' names, an animal's hide, and the key


def words(text):
    return set(re.findall(r"\w{4,}", text.lower()))


def only_english():
    english = words(" ".join(message.rpartition("|")[2] for message in turkish()))
    # The command line's options take English words, which their messages quote.
    plain = [re.sub(r"\(.*?\)", "", text) for text in turkish().values() if "--" not in text]
    return english - words(ADDRESSES.sub(" ", " ".join(plain))) - ALSO_TURKISH


@pytest.mark.parametrize("engine", ["sqlite"])
def test_no_screen_shows_an_english_word_or_a_stored_key(site, demo):
    site.books = demo
    owner, english = site.signed_in(), {word for word in only_english() if word.isalpha()}
    found = crawl(owner, ("/", "/search?q=moda"), per_shape=1, with_exports=False)
    texts = {
        address: " ".join(lxml.html.fromstring(html).xpath(READ))
        for address, html in found.html.items()
        if not address.startswith("/api/")
    }
    texts["the whole audit log"] = owner.get("/settings/audit?export=listing.csv").text
    leaks = {}
    for address, text in texts.items():
        text = ADDRESSES.sub(" ", text.replace(";", " "))
        if leaked := (words(text) & english) | set(KEYS.findall(text)):
            leaks[address] = leaked
    assert {"email", "paid", "transfer"} <= english and len(texts) > 70
    assert not leaks, str(leaks)
