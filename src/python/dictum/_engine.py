"""The one thread that runs Lua.

Callers wait for it, so Ctrl-C reaches them as anywhere in Python. OpenMP keeps its settings and
its threads for each thread that uses it, so the caller's stay as they are, and a forked child can
start afresh.
"""
import ctypes
import os
import pathlib
import queue
import sys
import threading
import warnings
from concurrent.futures import Future, wait
from typing import Any, Callable, Optional, TypeVar

T = TypeVar("T")
SIZE = ctypes.POINTER(ctypes.c_size_t)
SERVER = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t, SIZE)


class Error(ValueError):
    """What dictum refused, or could not do."""

    __module__ = "dictum"


class DictumWarning(UserWarning):
    """What the program dictum prints as a warning."""

    __module__ = "dictum"


class Engine:
    def __init__(self, serve: Callable[[bytes], bytes]) -> None:
        self._serve, self._server, self._answer = serve, SERVER(self._take_request), b""
        self._library: Any = None
        self._running: Optional[Future[Any]] = None
        self._is_lost = False
        self.warnings: list[str] = []  # of the running job
        self._reset()
        os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self._is_lost = self._is_lost or self._running is not None
        self._jobs: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._thread: Optional[threading.Thread] = None

    def _open(self) -> None:
        library = ctypes.CDLL(str(pathlib.Path(__file__).with_name("engine.so")))
        library.dt_python_open.restype = ctypes.c_char_p
        library.dt_python_request.restype = ctypes.c_void_p
        library.dt_python_request.argtypes = [ctypes.c_char_p, ctypes.c_size_t, SIZE]
        library.dt_python_interrupt.argtypes = [ctypes.c_bool]
        problem = library.dt_python_open(self._server)
        if problem:
            raise Error(os.fsdecode(problem))
        self._library = library

    def _take_request(self, address: int, size: int, answer_size: Any) -> Optional[int]:
        self._answer = self._serve(ctypes.string_at(address, size))
        answer_size[0] = len(self._answer)
        return ctypes.cast(ctypes.c_char_p(self._answer), ctypes.c_void_p).value

    def request(self, message: bytes) -> bytes:
        """Within a job only. ctypes releases the GIL."""
        size = ctypes.c_size_t()
        address = self._library.dt_python_request(message, len(message), ctypes.byref(size))
        if not address:
            raise MemoryError("dictum ran out of memory")  # or a caller left, who will not see it
        return ctypes.string_at(address, size.value)

    def _work_on(self, future: "Future[Any]", job: Callable[[], Any], said: list[str]) -> None:
        with self._lock:
            if not future.set_running_or_notify_cancel():
                return
            self._running, self.warnings = future, said
        result, problem = None, None
        try:
            if not self._library:
                self._open()
            result = job()
        except BaseException as raised:
            problem = raised
        with self._lock:
            self._running = None
            if self._library:
                self.resume()
        future.set_exception(problem) if problem else future.set_result(result)

    def resume(self) -> None:
        """Lets a job that was interrupted tidy up."""
        self._library.dt_python_interrupt(False)

    def _work(self) -> None:
        while True:
            self._work_on(*self._jobs.get())

    def _stop(self, future: "Future[Any]") -> None:
        """Ends a job, so that it changes nothing once its caller has left."""
        while not future.cancel() and not future.done():
            with self._lock:
                if self._running is future and self._library:
                    self._library.dt_python_interrupt(True)
            wait([future], timeout=0.01)

    def is_current(self) -> bool:
        return threading.current_thread() is self._thread

    def run(self, job: Callable[[], T]) -> T:
        """Runs a job on the engine's thread, and gives its warnings in the caller's name."""
        if self._is_lost:
            raise RuntimeError("this process was forked during a call of dictum, and cannot use it")
        if self.is_current():
            return job()
        with self._lock:
            if not self._thread:
                self._thread = threading.Thread(target=self._work, name="dictum", daemon=True)
                self._thread.start()
        future: Future[T] = Future()
        said: list[str] = []
        try:
            self._jobs.put((future, job, said))
            # A signal may reach another thread, and is then handled only when this one wakes.
            while not future.done():
                wait([future], timeout=0.1)
        except BaseException:
            self._stop(future)
            raise
        for message in said:
            warnings.warn(message, DictumWarning, stacklevel=depth_of_caller())
        return future.result()


def depth_of_caller() -> int:
    """The `stacklevel` of the first frame outside this package."""
    level, frame = 1, sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    return level
