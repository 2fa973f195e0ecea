"""After teams have lost to one thread, calls keep off them for a while."""

import time

import cyops
from cyops._kernels.engine import teams
from tests.support.isolation import live_threads, needs_openmp, run_function
from tests.support.kernel_calls import THREADED_RESULTS, threaded_results

MILLISECOND = 1_000_000


def lose_and_recover():
    cyops.set_num_threads(2)
    teams.record_team_gain(-3 * MILLISECOND)
    assert not teams.is_resting(), "one hiccup must not keep teams off"
    teams.record_team_gain(3 * MILLISECOND)
    teams.record_team_gain(-3 * MILLISECOND)
    assert not teams.is_resting(), "gains must make up for losses"

    before, started = live_threads(), time.monotonic()
    teams.record_team_gain(-3_600_000 * MILLISECOND)
    assert threaded_results() == THREADED_RESULTS
    # Unless this process was itself held up until the rest had ended.
    assert live_threads() == before or time.monotonic() - started > 1

    time.sleep(1)
    assert not teams.is_resting(), "no loss may earn more than a second"
    assert threaded_results() == THREADED_RESULTS
    assert live_threads() == before + 1


@needs_openmp
def test_teams_rest_after_a_loss_and_come_back():
    run_function(lose_and_recover)
