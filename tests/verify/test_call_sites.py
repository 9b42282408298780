"""A request is tied to the user's line that made it."""

import json

import pytest

from migrator.model import Flow, Place, Plan
from migrator.verify.program import Version
from migrator.verify.sightings import CallSites
from migrator.verify.standin.api import Exchange
from tests.verify.project import rewritten

CALL = "reply = client.chat.completions.create(\n    messages={}\n)\n"
CELLS = [CALL.format("a"), "\n\n%env A=1\n" + CALL.format("b") + CALL.format("b")]
AS_RUN = "get_ipython().run_line_magic('env', 'A=1')\n" + CALL.format("b") * 2


def sites_at(root, *places):
    calls = tuple(rewritten(place, place.line + 2) for place in places)
    return CallSites(Plan(root, (Flow(1, calls),)), root, Version((), {}, calls), is_planned=True)


@pytest.mark.parametrize(
    ("source", "line", "found"),
    [(CELLS[0], 1, (1, 1)), (AS_RUN, 2, (2, 4)), (AS_RUN, 5, (2, 7)), (CALL.format("c"), 1, None)],
)
def test_a_cell_is_known_by_all_of_its_source(tmp_path, source, line, found):
    cells = [{"cell_type": "code", "source": cell} for cell in CELLS]
    (tmp_path / "a.ipynb").write_text(json.dumps({"nbformat": 4, "cells": cells}))
    sites = sites_at(tmp_path, *(Place("a.ipynb", *at) for at in [(1, 1), (2, 4), (2, 7)]))
    place = sites.place_of(Exchange("chat", "", [("ipykernel_1/2.py", line, source)], ""))
    assert place == (found and Place("a.ipynb", *found))


@pytest.mark.parametrize("endpoint", ["chat", "responses"])
def test_a_frame_of_the_bridge_is_passed_over(tmp_path, endpoint):
    place = Place("app.py", 0, 7)
    frames = [(tmp_path / "lib/responses_bridge.py", 7, ""), (tmp_path / "app.py", 8, "")]
    assert sites_at(tmp_path, place).place_of(Exchange(endpoint, "", frames, "")) == place
