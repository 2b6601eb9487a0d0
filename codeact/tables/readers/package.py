"""Finds the parts of an Office file, which may have any names, by the links between them."""

import posixpath
import zipfile
from typing import NamedTuple
from xml.etree import ElementTree


class Link(NamedTuple):
    kind: str
    """The last word of the link's type, such as `worksheet`."""
    path: str


def links_of(archive: zipfile.ZipFile, part: str) -> dict[str, Link]:
    """Return a part's links to other parts, by their ids. The part "" is the whole file."""
    folder, name = posixpath.split(part)
    paths = {path.lower().replace("\\", "/"): path for path in archive.namelist()}
    if not (listing := paths.get(posixpath.join(folder, "_rels", f"{name}.rels").lower())):
        return {}
    links = {}
    for link in ElementTree.fromstring(archive.read(listing)):
        target = posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/")
        kind = link.attrib["Type"].rpartition("/")[2]
        if kind == "worksheet" or target.lower() in paths:
            links[link.attrib["Id"]] = Link(kind, paths.get(target.lower(), target))
    return links


def main_part(archive: zipfile.ZipFile) -> str | None:
    """Return the path of an Office file's main part, or None for any other archive."""
    named = [link.path for link in links_of(archive, "").values() if link.kind == "officeDocument"]
    usual = [path for path in archive.namelist() if path in ("xl/workbook.xml", "xl/workbook.bin")]
    return next(iter(named + usual), None)
