"""A Dask cluster as a pool. Its workers share no disk with the coordinator."""

import importlib.util
import logging
import site
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import contextmanager, suppress
from functools import cache, partial
from importlib import metadata
from pathlib import Path
from typing import Self

from tangled.core.errors import TangledError
from tangled.core.extras import require_extra
from tangled.core.pools import Pool

_CONNECT_SECONDS = 5
_SECONDS_WITHOUT_WORKERS = 60  # a killed worker may be on its way back
_GO_ON = "run the same command again to go on"
_installing = threading.Lock()  # a worker's threads share one folder of modules


class Cluster(Pool):
    """A connection to a Dask scheduler, to pass as `workers`. Use `with`, or call `close()`.

    Args:
        address: The scheduler's, such as `tcp://127.0.0.1:8786`.

    Example:
        >>> from distributed import LocalCluster
        >>> local = LocalCluster(1, host="127.0.0.1", processes=True, dashboard_address=None)
        >>> with local, tangled.Cluster(local.scheduler_address) as cluster:
        ...     tangled.compare("k3", "SE", "GS", workers=cluster).misjudged
        0
    """

    def __init__(self, address: str) -> None:
        require_extra("cluster", "distributed")
        import distributed

        self.address, self._threads, self._asked_at = str(address).strip(), 0, 0.0
        # Failures reach the user as one line, not as Dask's logs.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL + 1)
        warnings.filterwarnings("ignore", "Sending large graph", module="distributed")
        try:
            if not self.address:  # Dask would start a cluster of its own
                raise ValueError("it is empty")
            self._client = distributed.Client(
                self.address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            cause = "nothing answers there" if isinstance(error, OSError) else error
            raise TangledError(
                f"cannot reach a Dask scheduler at {self.address!r} ({cause}): start one with "
                "`dask scheduler`, and give its address, as in tcp://127.0.0.1:8786"
            ) from None

    def close(self) -> None:
        """Disconnect. The cluster itself runs on."""
        with suppress(OSError):
            self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Cluster({self.address!r})"

    def size(self) -> int:
        started = time.monotonic()
        while not self._threads or time.monotonic() - self._asked_at > 1:
            self._threads, self._asked_at = self._count_threads(), time.monotonic()
            if self._asked_at - started > _SECONDS_WITHOUT_WORKERS:
                raise TangledError(
                    f"the scheduler at {self.address} has no workers: start some with "
                    f"`dask worker {self.address}`, and {_GO_ON}"
                )
            time.sleep(0 if self._threads else 0.5)
        return self._threads

    def _count_threads(self) -> int:
        if self._client.status != "running":
            raise self._lost()
        try:
            return sum(self._client.nthreads().values())
        except OSError as error:
            raise self._lost() from error

    def _lost(self) -> TangledError:
        return TangledError(f"the connection to {self.address} is closed or lost: {_GO_ON}")

    def preparation(self) -> Callable[[], None]:
        return partial(_prepare, _release(), _own_modules())

    @contextmanager
    def executor(self) -> Iterator[futures.Executor]:
        import distributed

        # Dask would otherwise hash each job, and give equal shards of two runs one result.
        executor = self._client.get_executor(pure=False)
        try:
            yield executor
        except distributed.KilledWorker as error:
            raise TangledError(
                f"workers keep dying on one shard, perhaps for lack of memory: give them more, "
                f"and {_GO_ON}"
            ) from error
        except (futures.CancelledError, distributed.client.ClosedClientError) as error:
            raise self._lost() from error
        except (ImportError, RuntimeError) as error:
            if not isinstance(error, ImportError) and "deserializ" not in str(error):
                raise
            raise TangledError(
                f"the cluster cannot load this work ({str(error).splitlines()[0]}): install "
                "tangled-lab, and what your own code imports, on the scheduler and every worker"
            ) from error
        finally:
            with suppress(OSError, distributed.client.ClosedClientError):
                executor.shutdown(wait=False)


@cache
def _release() -> str:
    return metadata.version("tangled-lab")


def _own_modules() -> dict[str, bytes]:
    """The source of each loaded one-file module that is not installed: a user's own code."""
    installed = {sys.prefix, sys.base_prefix, site.getusersitepackages()}
    files = {
        name: Path(file)
        for name, module in list(sys.modules.items())
        if "." not in name and (file := getattr(module, "__file__", None))
    }
    return {
        name: path.read_bytes()
        for name, path in files.items()
        if path.name == f"{name}.py"
        and name != "__main__"
        and not any(map(path.is_relative_to, installed))
        and path.is_file()
    }


def _prepare(release: str, modules: dict[str, bytes]) -> None:
    if _release() != release:
        raise TangledError(f"a worker has tangled-lab {_release()}: install {release} there too")
    with _installing:
        _install(modules)


def _install(modules: dict[str, bytes]) -> None:
    for name, source in modules.items():
        path = Path(_module_folder().name, f"{name}.py")
        if not path.exists() or path.read_bytes() != source:
            if path.exists():  # it has been edited since an earlier job
                sys.modules.pop(name, None)
                Path(importlib.util.cache_from_source(str(path))).unlink(missing_ok=True)
            path.with_suffix(".tmp").write_bytes(source)  # so that no thread imports half of it
            path.with_suffix(".tmp").replace(path)
    importlib.invalidate_caches()


@cache
def _module_folder() -> tempfile.TemporaryDirectory:
    folder = tempfile.TemporaryDirectory(prefix="tangled-")
    sys.path.insert(0, folder.name)
    return folder
