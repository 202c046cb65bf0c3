"""XML, without entities or anything fetched from elsewhere."""

from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from studies.formats.records import Unreadable


def parse(content: bytes | str) -> Element:
    try:
        return ElementTree.fromstring(content.lstrip())
    except DefusedXmlException:
        raise Unreadable("it declares XML entities, which are never expanded. Save it without a DOCTYPE.", 1) from None
    except ParseError as error:
        cause = str(error).partition(":")[0]
        raise Unreadable(f"the XML is damaged ({cause}). Correct it, or export it again.", error.position[0]) from None
    except (LookupError, ValueError):
        raise Unreadable("the XML is in an encoding that cannot be read. Save it as UTF-8.", 1) from None


def text_of(element: Element | None) -> str:
    return "" if element is None else "".join(element.itertext()).strip()
