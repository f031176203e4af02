"""What Windows has and Wine lacks. Every Python under Wine runs this first, so the product knows nothing of Wine."""

import importlib.abc
import importlib.machinery
import sys


def _answer_for_the_select_handle(module):
    """trio asks a socket for both handles, which are the same on Windows unless a network filter is installed."""
    ask = module._get_underlying_socket
    module._get_underlying_socket = lambda sock, which=None: ask(sock)


PATCHES = {"trio._core._io_windows": _answer_for_the_select_handle}


class _Patcher(importlib.abc.MetaPathFinder):
    """Patches a module when it is imported, so that no process loads more than it does on Windows."""

    def find_spec(self, name, path, target=None):
        if name not in PATCHES or not (spec := importlib.machinery.PathFinder.find_spec(name, path)):
            return None
        execute = spec.loader.exec_module

        def execute_and_patch(module):
            execute(module)
            PATCHES[name](module)

        spec.loader.exec_module = execute_and_patch
        return spec


sys.meta_path.insert(0, _Patcher())
