"""Fails a whole run of the tests if the catalogs list a form or a tile operation that none of them executed.

Only tests that know the right result count, not those of random bytes or of generated programs.
"""

import pytest

from ptoref import isa
from ptoref.machine.code import CodeCache

COUNTED = ("tests/conformance/", "tests/scalar/", "tests/tile/", "tests/machine/test_blocks.py")
executed = set()


@pytest.fixture(autouse=True)
def note_executed(request, monkeypatch):
    fetch = CodeCache.fetch

    def noting(cache, pc, data, decoded):
        operation = isinstance(decoded, isa.Decoded) and isa.load().tile_operation(decoded)
        if isinstance(decoded, isa.Decoded) or (decoded.form and decoded.form.refused):
            executed.update([decoded.form.name, operation.name] if operation else [decoded.form.name])
        return fetch(cache, pc, data, decoded)

    if request.node.nodeid.startswith(COUNTED):
        monkeypatch.setattr(CodeCache, "fetch", noting)


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node):
    executed.update(getattr(node, "workeroutput", {}).get("executed", ()))


def pytest_sessionfinish(session):
    config = session.config
    if hasattr(config, "workeroutput"):
        config.workeroutput["executed"] = sorted(executed)
    elif config.getoption("walk_catalogs") and session.exitstatus == pytest.ExitCode.OK:
        missing = sorted({*isa.load().forms, *isa.load().tile_operations} - executed)
        if missing:
            config.get_terminal_writer().line(f"\nFAILED: no test executed {', '.join(missing)}", red=True)
            session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_addoption(parser):
    parser.addoption("--walk-catalogs", action="store_true", help="fail unless every form and operation is executed")
