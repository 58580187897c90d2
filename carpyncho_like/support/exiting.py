"""Makes a command end promptly. benchmarks/workarounds_process.py times each measure here."""

import atexit
import gc
import os
import signal
import socket
import sys
import threading
import time

# How long a signalled command may take to clean up, before it is ended without.
GRACE_SECONDS = 2
# As in the shell, a command that a signal ends exits with this plus the signal's number.
SIGNAL_EXIT_BASE = 128


def skip_last_garbage_collection() -> None:
    """At exit, Python would search all objects of pandas and Numba for cycles, to no purpose."""
    atexit.register(gc.freeze)


def exit_on_sigterm() -> None:
    """Let SIGTERM unwind the stack as Ctrl-C does, so that workers and drafts are cleaned up."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(SIGNAL_EXIT_BASE + number))


def exit_even_if_blocked() -> None:
    """End the process `GRACE_SECONDS` after Ctrl-C or SIGTERM, whatever it is doing.

    Python runs a signal's handler only between calls, and a call that waits for the database's
    lock may not return for minutes. But it writes the signal's number to a socket at once, where
    a thread can see it. Leaving without clean-up is safe: every unit commits all or nothing.
    """
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.detach())
    threading.Thread(target=_exit_after_grace, args=(receiver,), daemon=True).start()


def _exit_after_grace(receiver: socket.socket) -> None:
    received = receiver.recv(1)
    if received:
        signal_number = received[0]
        time.sleep(GRACE_SECONDS)
        os._exit(SIGNAL_EXIT_BASE + signal_number)
