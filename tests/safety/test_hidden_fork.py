"""A fork is noticed where the system shows no flags of a process, as under gVisor."""

from tests.support.isolation import needs_linux, run_code


@needs_linux
def test_a_fork_is_told_from_an_exec():
    code = """
        import os
        from cyops import _process

        read = _process._read
        stat = "7 (python) R 1 7 7 0 0 0 0 0 0 0"
        _process._read = lambda path: stat if path.endswith("/stat") else read(path)
        assert not _process.was_forked()
        if os.fork() == 0:
            os._exit(0 if _process.was_forked() else 1)
        assert os.wait()[1] == 0
    """
    run_code(code)
