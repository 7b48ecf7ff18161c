"""The knapsack, against trying every plan."""

import itertools

import numpy as np

from ttnn_validate.formats.planner import Planner

WEIGHTS = 7
BYTES_FOR_16 = np.array([32, 17, 9])


def test_plans_fit_and_are_close_to_the_smallest_there_is():
    random = np.random.default_rng(0)
    plans = np.array(list(itertools.product(range(3), repeat=WEIGHTS)))
    ratios = []
    for _ in range(100):
        sizes = random.choice([1, 3, 4, 12], (WEIGHTS, 1)) * BYTES_FOR_16
        loads = random.lognormal(size=(WEIGHTS, 1, 3)) * np.array([0, 1 / 256, 1])[:, None]
        room = loads[:, 2].sum(0) * 10 ** random.uniform(-3, 0)

        plan = Planner(sizes, loads).plan(room)

        assert (loads[range(WEIGHTS), plan].sum(0) <= room).all()
        fits = (loads[range(WEIGHTS), plans].sum(1) <= room).all(1)
        ratios.append(sizes[range(WEIGHTS), plan].sum() / sizes[range(WEIGHTS), plans[fits]].sum(1).min())
    assert np.mean(ratios) < 1.005
    assert max(ratios) < 1.1


def test_a_swap_is_found_where_no_single_change_fits_and_is_not_offered_twice():
    sizes = np.array([[1], [4]]) * BYTES_FOR_16
    loads = np.array([[[0], [0], [1.0]]] * 2)
    planner = Planner(sizes, loads)

    assert planner.smaller((2, 1), spare=np.zeros(1)) == (1, 2)
    assert planner.smaller((2, 1), spare=np.zeros(1), tried={(1, 2), (0, 2)}) is None
