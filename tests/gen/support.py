from click.testing import CliRunner

from ptoref.cli import main
from ptoref.gen import Coverage, Options, generate

PLAIN = {"loops": 0, "calls": 0, "hazards": 0}


def invoke(*arguments):
    return CliRunner().invoke(main, [str(each) for each in arguments])


def run(count=1, **options):
    """The coverage and all the steps of some programs, each on a machine of its own."""
    coverage, steps = Coverage(), []
    for index in range(count):
        machine = generate(7, Options(**options), index).machine()
        steps += coverage.steps(machine)
        assert steps[-1].fault or machine.finished
    return coverage, steps


def reaches(group, name, **options):
    """A second try is for a result that the first discarded."""
    for length in (1, 3):
        coverage, _ = run(only=name, length=length, max_bytes=8192, **PLAIN | options)
        assert not coverage.faults
        if coverage.groups[group][name]:
            return True
    return False
