"""A short seeded slice of the fuzzer, and proof that the fuzzer can fail."""

import cyops
from tests import fuzz


def test_a_seeded_slice_passes():
    assert fuzz.main(["--seed", "1", "--cases", "6000"]) == 0


def test_a_wrong_result_is_reported_with_a_command_that_replays_it(monkeypatch, capsys):
    with monkeypatch.context() as patch:
        patch.setattr(cyops, "find_last", cyops.find_first)
        assert fuzz.main(["--seed", "1", "--cases", "1000"]) == 1
        _, replay = capsys.readouterr().out.split("python -m tests.fuzz")
        assert fuzz.main(replay.split()) == 1
        assert "in find_last(" in capsys.readouterr().out
    assert fuzz.main(replay.split()) == 0
