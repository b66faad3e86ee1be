from django.db import connection
from django.test.utils import CaptureQueriesContext

from studies.access.studies import create_study
from studies.quality.preprocessing import start_preprocessing
from tests import examples
from tests.api.clients import with_token
from tests.cast import work
from tests.routes.addresses import readable_addresses


def query_counts(cast, **size):
    study = examples.populate(create_study(cast.owner.user, "Sized"), **size)
    examples.finished_run(study)
    start_preprocessing(study)
    work()
    counts, script = {}, with_token(cast.owner.user)
    for route, address in readable_addresses(study).items():
        client = script if route.startswith("v1:") else cast.owner
        client.get(address).getvalue()  # fills any cache
        with CaptureQueriesContext(connection) as queries:
            client.get(address).getvalue()
        counts[route] = len(queries)
    return counts


def test_no_page_makes_more_queries_for_a_larger_study(cast):
    small = query_counts(cast, participants=5, clips=3)
    assert len(small) > 40
    assert query_counts(cast, participants=9, clips=5) == small
