"""A signal's handler runs during a long call on the CPU, and ends the call if it raises."""

from support import processes

# Nothing is timed: what is left of `out` shows where the call stood when the handler ran.
PRELUDE = """
    import signal
    import numpy as np
    import manymat as mm

    mm.det(np.eye(300))  # which loads LAPACK

    def long_call(n, count, handler, **options):
        '''Many seconds' work in little memory: each matrix begins one entry after the last.'''
        memory = np.random.default_rng(0).standard_normal(n * n + count)
        a = np.lib.stride_tricks.as_strided(memory, (count, n, n), (8, 8 * n, 8))
        out = np.zeros((count, n))
        signal.signal(signal.SIGALRM, lambda *_: handler(out))
        signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
        try:
            mm.eigvalsh(a, out=out, errors="nan", **options)
        except KeyboardInterrupt:
            return out
        raise SystemExit("the call was not interrupted")

    def interrupt(out):
        if out[0].any():
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, signal.SIG_IGN)
            raise KeyboardInterrupt

    def share_done(out):
        return out[:, 0].astype(bool).mean()
"""


def test_ctrl_c_stops_every_thread_on_every_route_and_the_next_call_is_right():
    script = """
    small = np.random.default_rng(0).standard_normal((500, 8, 8))
    expected = mm.inv(small)
    for threads in (1, 3):
        mm.set_num_threads(threads)
        for n, count, options in ((40, 10**6, {}), (300, 50_000, {}), (300, 50_000, {"sizes": 299})):
            # A thread's run of matrices for LAPACK is a twenty-fourth of the batch, and must be left early.
            assert 0 < share_done(long_call(n, count, interrupt, **options)) < (0.5 if n == 40 else 0.04)
            assert np.array_equal(mm.inv(small), expected)
    """
    processes.run(PRELUDE + script)


def test_a_handler_that_returns_lets_the_call_go_on_and_may_call_manymat_itself():
    script = """
    progress = []

    def handler(out):
        signal.setitimer(signal.ITIMER_REAL, 0)
        # Alone, this matrix asks BLAS for more threads than the call around it allows.
        assert np.allclose(mm.inv(2 * np.eye(300)), np.eye(300) / 2)
        progress.append(share_done(out))
        signal.setitimer(signal.ITIMER_REAL, 0.01)
        if len(set(progress) - {0}) == 2:
            interrupt(out)

    mm.set_num_threads(2)
    assert share_done(long_call(300, 50_000, handler)) < 0.5
    """
    processes.run(PRELUDE + script)
