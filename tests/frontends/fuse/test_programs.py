import pytest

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
