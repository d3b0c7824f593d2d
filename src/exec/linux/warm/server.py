"""Starts Python once, and forks a process for each case: python -c THIS SCRIPT.

Descriptor 3 is a socket to the helper. Each message from it holds a folder and the script's
arguments, with the three standard streams attached. The answers are lines: "ready" once, and for
each case its wait status, its CPU microseconds and its peak KiB.

The server never runs any of the script, so each case starts from the same state. Where a fork could
behave unlike a cold start, the server exits before it is ready, and the script is run cold.
"""

# ruff: noqa: E402
import sys

if sys.path[:1] == [""]:
    sys.path[0] = "/nonexistent"
LOADED_AT_START = set(sys.modules)

import _signal  # type: ignore[import-not-found]
import _socket
import _thread
import atexit
import gc
import os
import resource  # noqa: F401 (`os.wait4` would import it later, from the script's folder)

CONTROL = 3
# Modules that do the same whenever they are imported. `random` takes a new seed at each fork.
PRELOADED = """array bisect collections copy dataclasses decimal enum fractions functools heapq
    itertools json math operator queue random re statistics string threading time typing"""
Function = type(lambda: None)
Code = type((lambda: None).__code__)


def prepare(script: str) -> "Code | None":  # type: ignore[valid-type]
    """Compiles the script and loads the standard modules that it names, if it can run warm."""
    with open(script, "rb") as file:
        source = file.read()
    # It would see the server in /proc, and the collector is needed below as the server left it.
    if sys.implementation.name != "cpython" or b"/proc" in source or b"freeze" in source:
        return None
    code = compile(source, script, "exec", dont_inherit=True)
    for name in set(PRELOADED.split()).intersection(code.co_names):
        __import__(name)
    if sys.path[:1] == ["/nonexistent"]:
        sys.path[0] = os.path.dirname(os.path.realpath(script))
        own_modules = {name.partition(".")[0] for name in os.listdir(sys.path[0])}
        if own_modules & (set(sys.modules) - LOADED_AT_START):
            return None
    return None if _thread._count() else code


def hide_own_frame() -> None:
    """The script runs one frame deeper than it would cold, so it gets one more."""
    set_limit, get_limit = sys.setrecursionlimit, sys.getrecursionlimit
    set_limit(get_limit() + 1)
    sys.setrecursionlimit = lambda limit: set_limit(limit + (0 < limit < 2**31 - 1))
    sys.getrecursionlimit = lambda: get_limit() - 1


def serve() -> "list[str]":
    """Returns only in a case's own process, with the script's arguments."""
    control = _socket.socket(fileno=CONTROL)
    # A case that signals its parent must find it as deaf as the helper is.
    _signal.pthread_sigmask(_signal.SIG_SETMASK, range(1, 32))
    gc.collect()
    gc.freeze()
    os.write(CONTROL, b"ready\n")
    while True:
        message, attached, _, _ = control.recvmsg(1 << 16, 64)
        if not message:
            os._exit(0)
        streams = memoryview(attached[0][2]).cast("i").tolist()
        folder, *arguments = os.fsdecode(message).split("\0")
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
            os.close(stream)
        os.chdir(folder)
        case = os.fork()
        if not case:
            control.close()
            os.setpgid(0, 0)
            _signal.pthread_sigmask(_signal.SIG_SETMASK, ())
            return arguments
        _, status, used = os.wait4(case, 0)
        cpu = (used.ru_utime + used.ru_stime) * 1e6
        os.write(CONTROL, b"%d %d %d\n" % (status, cpu, used.ru_maxrss))


def new_main(script: str) -> "dict[str, object]":
    """The script's globals, in a module that takes the place of this one."""
    main = sys.modules["__main__"] = type(sys)("__main__")
    loader = sys.modules["_frozen_importlib_external"].SourceFileLoader("__main__", script)
    vars(main).update(__loader__=loader, __annotations__={}, __builtins__=sys.modules["builtins"])
    vars(main).update(__file__=script, __cached__=None)
    return vars(main)


def loose_ends() -> "tuple[object, ...]":
    """What the interpreter would have to see to at its exit."""
    threads = _thread._count(), len(getattr(sys.modules.get("threading"), "_threading_atexits", ()))
    return len(sys.modules), atexit._ncallbacks(), threads, sys.stdout, sys.stderr


def exit_at_once(tidy: "tuple[object, ...]") -> None:
    """Skips taking the interpreter apart, which costs more than a small case, if nothing can tell.

    The collector lists only the objects that the case made. An open file has `__del__` too.
    """
    kinds = set(map(type, gc.get_objects()))
    if loose_ends() == tidy and not any(hasattr(kind, "__del__") for kind in kinds):
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        except (OSError, ValueError):
            return
        os._exit(0)


SERVER = sys.modules["__main__"]
SCRIPT = sys.argv[1]
CODE: object = prepare(SCRIPT) or sys.exit(1)
hide_own_frame()
TIDY = loose_ends()
COMMAND = getattr(sys, "orig_argv", [])[:-3]
sys.argv = [SCRIPT, *serve()]
sys.orig_argv = COMMAND + sys.argv
try:
    Function(CODE, new_main(SCRIPT))()  # type: ignore[misc]
except SystemExit as ending:
    if ending.code is None or (type(ending.code) is int and ending.code == 0):
        exit_at_once(TIDY)
    raise
except Exception as error:
    trace = error.__traceback__ and error.__traceback__.tb_next
    sys.excepthook(type(error), error.with_traceback(trace), trace)
    del trace
    sys.exit(1)
else:
    exit_at_once(TIDY)
finally:
    gc.unfreeze()
