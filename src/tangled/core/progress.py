"""Progress on standard error: a bar in a terminal, an occasional line in a log."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress

from tangled.core.errors import duration

_SECONDS_BETWEEN_LINES = 15
_inside_bar = ContextVar("inside_bar", default=False)
Listener = Callable[[str, float], None]  # it gets a stage's label, and the share of it that is done
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def reported_to(listener: Listener) -> Iterator[None]:
    """In this block, progress goes to `listener` instead. It can raise to stop the work."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def progress(label: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the amount of work just done. Inner bars stay hidden."""
    if (listener := _listener.get()) and label and total > 0:
        yield _reporter(listener, label, total)
        return
    if _inside_bar.get() or os.environ.get("TANGLED_QUIET") or not label or total <= 0:
        yield lambda amount: None
        return
    console = Console(stderr=True)
    token = _inside_bar.set(True)
    try:
        if console.is_terminal or console.is_jupyter:
            with Progress(console=console, transient=True) as bar:
                task = bar.add_task(escape(label), total=total)
                yield lambda amount: bar.advance(task, amount)
        else:
            yield _line_printer(label, total)
    finally:
        _inside_bar.reset(token)


def announce(stage: str) -> None:
    """Say which part of a long job begins."""
    if not os.environ.get("TANGLED_QUIET"):
        print(stage, file=sys.stderr, flush=True)


@lru_cache(256)  # a spec, with its file, is read many times in one study
def note(remark: str) -> None:
    """Say what was skipped or assumed. This is no progress, so it is never silenced."""
    print(remark, file=sys.stderr, flush=True)


def _reporter(listener: Listener, label: str, total: float) -> Callable[[float], None]:
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal done
        done += amount
        listener(label, min(done / total, 1))

    return advance


def _line_printer(label: str, total: float) -> Callable[[float], None]:
    done, started = 0.0, time.monotonic()
    printed_at = started

    def advance(amount: float) -> None:
        nonlocal done, printed_at
        done += amount
        if time.monotonic() - printed_at > _SECONDS_BETWEEN_LINES:
            printed_at = time.monotonic()
            share = min(done / total, 1)
            left = (
                f", about {duration((printed_at - started) * (1 / share - 1))} left"
                if share
                else ""
            )
            print(f"{label}: {share:.0%}{left}", file=sys.stderr, flush=True)

    return advance
