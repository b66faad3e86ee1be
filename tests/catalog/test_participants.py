import pytest

NEW = "/s/films/participants/new/"


def register(cast, code, attributes=""):
    return cast.editor.post(NEW, {"code": code, "consent": "given", "attributes": attributes})


def test_codes_sort_as_people_count_and_stay_text(cast):
    for code in ("P10", "<b>", "P2"):
        register(cast, code, "group: <i>a</i>\n\nstart: 09:30")
    assert [person.code for person in cast.study.participants.all()] == ["<b>", "P2", "P10"]
    assert cast.study.participants.last().attributes == {"group": "<i>a</i>", "start": "09:30"}
    assert "<i>" not in cast.viewer.get("/s/films/participants/").text


def test_a_refused_form_keeps_what_was_typed(cast):
    register(cast, "P1")
    page = register(cast, "p1", "age: 30\nleft-handed").text
    assert "already has “p1”" in page
    assert "Line 2 should look like" in page
    assert "left-handed" in page
    assert cast.study.participants.count() == 1


@pytest.mark.parametrize(("known", "typed"), [("P01", "p1"), ("P01", "P_01"), ("É1", "é1")])
def test_two_codes_that_files_could_not_tell_apart_are_refused(cast, known, typed):
    cast.study.participants.create(code=known)
    page = cast.editor.post("/s/films/participants/new/", {"code": typed, "consent": "given"}).text
    assert f"already has “{typed}”, spelt “{known}”" in page
