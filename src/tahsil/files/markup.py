"""XML from outside, parsed with no entities and no network."""

from typing import TypeAlias

from lxml import etree

from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.files.sources import MEGABYTE, Source, require_size

Element: TypeAlias = etree._Element

# The tree takes several times the file's size.
XML_BYTES_MAX = 50 * MEGABYTE
_ENCODING_FAULTS = etree.ErrorTypes.ERR_INVALID_ENCODING, etree.ErrorTypes.ERR_UNSUPPORTED_ENCODING


def parse_xml(source: Source) -> Element:
    """The root element. A document type is refused, since only it can declare an entity."""
    require_size(source.name, len(source.data), XML_BYTES_MAX)
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
    )
    try:
        root = etree.fromstring(source.data.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        if b"<!ENTITY" in source.data:
            raise _declares_entities(source) from None
        if error.code in _ENCODING_FAULTS:  # type: ignore[attr-defined]
            message = _(
                "{file} is not in the encoding that it declares (line {line}), as happens when "
                "an editor saves it. Download it again.",
                file=source.name,
                line=error.lineno,
            )
            raise Refusal(message) from None
        message = _(
            "{file} is damaged or cut short: its XML breaks at line {line}.",
            file=source.name,
            line=error.lineno,
        )
        raise Refusal(message) from None
    if root.getroottree().docinfo.internalDTD is not None:
        raise _declares_entities(source)
    return root


def _declares_entities(source: Source) -> Refusal:
    message = _(
        "{file} declares a DOCTYPE or XML entities, which no invoice or statement does. "
        "It was not read.",
        file=source.name,
    )
    return Refusal(message)
