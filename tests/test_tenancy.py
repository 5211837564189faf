import pytest

from proofs.tenancy import Neighbours
from tahsil.demo import story
from tests.support.books import Books


@pytest.mark.parametrize("engine", ["sqlite"])
def test_a_neighbours_well_formed_requests_see_and_change_nothing(site, demo, database):
    neighbours = Neighbours(Books(database, story.build(database, days=45)), demo, seed=0)
    neighbours.use_the_data_layer(1_000)
    neighbours.use_the_server(site, pages=200, calls=100)
    neighbours.use_public_links(site, 80)
    neighbours.check()
    assert neighbours.faults == []
    assert neighbours.tally[404] > 150
