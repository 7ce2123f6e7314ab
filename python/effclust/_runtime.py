"""What the core runs on, and threadpoolctl's handle on its threads."""

from typing import Any

import threadpoolctl

from effclust import _core


def build_info() -> dict[str, Any]:
    """Describe the core that is running.

    Returns
    -------
    dict
        ``version`` and ``eigen_version``; ``isa``, the kernels in use, which the environment
        variable ``EFFCLUST_ISA`` overrides; ``supported_isas``, those that this CPU can run; and
        ``n_threads``, what ``n_threads=None`` means at the moment.
    """
    return {**_core.build_info(), "n_threads": _core.default_threads()}


class _Controller(threadpoolctl.LibController):  # type: ignore[misc]
    # The core has no OpenMP, but this is the name under which programs limit scikit-learn.
    user_api = "openmp"
    internal_api = "effclust"
    filename_prefixes = ("_core",)
    check_symbols = ("effclust_marker",)

    def get_num_threads(self) -> int:
        return _core.default_threads()

    def set_num_threads(self, num_threads: int) -> None:
        _core.limit_this_thread(num_threads)

    def get_version(self) -> str:
        return _core.version


threadpoolctl.register(_Controller)
