import io

import pytest
from django.core.management import call_command

from tests.requirements import real_file


def test_cases_eight_videos_land_where_they_were_meant_to(cast):
    arguments = (real_file("case-eda.zip"), "--study=case", "--owner=owner@example.org")
    call_command("import_study", *arguments, stdout=io.StringIO(), stderr=io.StringIO())
    cards = cast.owner.get("/s/case/screening/").context["gallery"].cards
    assert [card.glance.raters for card in cards] == [30] * 8
    for card in cards:
        valence, arousal = (landing.overall.mean for landing in card.glance.landings)
        assert {
            "amusing": valence > 6 and arousal > 5,
            "boring": valence == pytest.approx(5, abs=0.5) and arousal < 4.5,
            "relaxed": valence > 5.5 and arousal < 5,
            "scary": valence < 4.5 and arousal > 6,
        }[card.stimulus.intended_emotion]
