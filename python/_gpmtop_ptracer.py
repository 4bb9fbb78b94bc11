"""Lets the py-spy that `gpmtop run` starts read this process's stack under Yama's scope 1."""

import os

_PR_SET_PTRACER = 0x59616D61

# This runs as Python starts, and must never harm the job.
try:
    import ctypes

    _gpmtop = ctypes.c_ulong(int(os.environ["GPMTOP_PTRACER"]))
    _prctl = ctypes.CDLL(None).prctl

    def _allow():
        _prctl(_PR_SET_PTRACER, _gpmtop)

    _allow()
    # A forked rank does not inherit it.
    os.register_at_fork(after_in_child=_allow)
except Exception:
    pass
