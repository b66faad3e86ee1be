from tests.faults.classroom import hold_class


def test_a_class_rates_while_more_videos_are_stalled_than_the_server_has_threads(lab):
    _, rated = hold_class(lab, people=20, stalled=20, piece_bytes=70_001)
    assert rated == 20
