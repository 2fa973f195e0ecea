import pytest

from cyops._fuse import arithmetic
from cyops._fuse.for_handlers import are_alike
from tests.fuzz import fused
from tests.fuzz.draws import Draws


@pytest.mark.parametrize("seed", range(8))
def test_random_programs_do_what_they_do_unfused(seed):
    for number in range(60):
        args, kwargs = fused.program(Draws(f"{seed}/{number}"))
        fused.check(None, *args, **kwargs)


@pytest.mark.parametrize("seed", range(3))
def test_random_programs_of_reductions_do_so_too(engine, seed):
    for number in range(25):
        args, kwargs = fused.summarising_program(Draws(f"{engine}/{seed}/{number}"))
        fused.check(None, *args, **kwargs)


def test_the_usual_step_has_the_node_that_the_general_way_gives(monkeypatch):
    def both(gate, ufunc, values, is_operator):
        if node := simple_step(gate, ufunc, values, is_operator):
            agreements.append(False)  # which stands if the general way declines
            general = arithmetic.step_of(ufunc, values, is_operator, [True] * len(values))
            agreements[-1] = are_alike(node, general)
        return node

    agreements, simple_step = [], arithmetic._simple_step
    monkeypatch.setattr(arithmetic, "_simple_step", both)
    for number in range(150):
        args, kwargs = fused.program(Draws(f"usual/{number}"))
        fused.check(None, *args, **kwargs)
    assert len(agreements) > 50
    assert all(agreements)
