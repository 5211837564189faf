from tahsil.ledger import kinds
from tahsil.ledger.tables import entries
from tests.model.simulation import OPERATIONS, Simulation


def test_random_operations_agree_with_the_model(database, engine):
    done, posted = set(), set()
    for seed in range(12 if engine == "sqlite" else 3):
        simulation = Simulation(database, seed)
        simulation.run(600)
        done |= {name for name, outcome in simulation.outcomes if outcome == "done"}
        with simulation.books.read() as tx:
            posted |= {entry.kind for entry in tx.find_all(entries)}
    if engine == "sqlite":
        assert done == {function.__name__ for function in OPERATIONS}
        assert posted == set(kinds.LABELS) - {kinds.ADVANCE}
