from xml.etree import ElementTree

from scripts import screenshot
from tests.cli import programs


def test_the_picture_is_the_audit_and_needs_nothing_from_outside(project):
    project.write("app.py", programs.SIMPLE)
    svg = screenshot.picture(project.root)
    assert "app.py:7" in "".join(ElementTree.fromstring(svg).itertext())
    assert "http" not in svg.replace('xmlns="http://www.w3.org/2000/svg"', "")
    assert "demo" not in svg  # the name of its scratch folder
