import shlex
import sys

import pytest
from click.testing import CliRunner

import ptoref
from ptoref.cli import main
from ptoref.gen import Options, generate
from ptoref.image import read_image
from ptoref.shrink.simulator import Reference, Simulator, shrink
from tests.shrink import simulator

OPTIONS = Options(only="XOR ADD SETC.LT TLOAD", length=8, max_elements=8, max_bytes=16384, loops=0.1)


class InProcess(Simulator):
    """Saves the start of a Python for each trial."""

    def __init__(self, folder, mistake):
        self.folder, self.mistake, self.runs = folder, mistake, 0

    def trace_of(self, image):
        self.runs += 1
        simulator.main(image, self.folder / "trace", self.mistake)
        return self.folder / "trace"


def loaded(image):
    machine = ptoref.Machine(backend="python")
    machine.load(image)
    return machine


def invoke(*arguments):
    return CliRunner().invoke(main, [str(each) for each in arguments])


@pytest.mark.parametrize(("mistake", "most"), [("xor", 8), ("far", 16)])
def test_a_few_instructions_are_left_which_boot_and_still_fail(tmp_path, mistake, most):
    rtl, reference = (
        InProcess(tmp_path, mistake),
        Reference(ptoref.isa.load().target, loaded, ptoref.check_trace, 10**5),
    )
    images = (generate(1, OPTIONS, index).image for index in range(20))
    image = next(each for each in images if not ptoref.check_trace(loaded(each), rtl.trace_of(each)))

    shrunk = shrink(image, reference, rtl, 300)

    result = loaded(shrunk.image).run()
    assert shrunk.steps_before > 200 and result.reason == "end" and result.steps <= most
    assert ptoref.check_trace(loaded(shrunk.image), rtl.trace_of(shrunk.image)).verdict == "mismatch"


def test_only_what_feeds_the_wrong_result_is_left(tmp_path):
    text = """
        hl.liu 9, ->a3; hl.liu 7, ->a2; addi a3, 1, ->a4; hl.liu 2, ->a0; add a4, a2, ->a5; addi a0, 2, ->a0
        .fill 40, 2, 0x800
        xor a0, a2, ->a1; addi a1, 1, ->a6; C.BSTOP
    """
    (path := tmp_path / "p.bin").write_bytes(ptoref.assemble(f"C.BSTART.STD; {text}"))
    reference = Reference(ptoref.isa.load().target, loaded, ptoref.check_trace, 10**5)
    machine = loaded(shrink(read_image(path), reference, InProcess(tmp_path, "xor"), 300).image)
    left = [step.text for step in iter(machine.step, None) if step.writes]
    assert left == ["hl.liu 7, ->a2", "hl.liu 2, ->a0", "xor a0, a2, ->a1"] and machine.steps <= 6


@pytest.fixture
def program(tmp_path):
    path = tmp_path / "my program.bin"
    path.write_bytes(ptoref.assemble("hl.liu 1, ->a0; hl.liu 7, ->a2; xor a0, zero, ->a1; .fill 40, 2, 0x800"))
    return path


def test_the_command_saves_what_it_found(program, tmp_path):
    run = f"{shlex.join([sys.executable, simulator.__file__])} {{bin}} {{trace}} xor"
    result = invoke("shrink", program, "--run", run, "--max-runs", 4, "-o", tmp_path / "small")
    assert result.exit_code == 0 and "wb_data differs" in result.stdout and "in 4 runs" in result.stdout
    assert "xor a0, zero, ->a1" in result.stdout and loaded(tmp_path / "small.memh").run().steps < 43


@pytest.mark.parametrize(
    ("run", "message"),
    [
        ("true", "must name its program"),
        ("cat '{bin}", "no closing quotation"),
        ("sh -c 'echo no licence >&2' {bin}", "gave no trace\nno licence"),
        ("sh -c 'sleep 30' {bin}", "gave no trace"),
        ("no-such-simulator {bin}", "no-such-simulator"),
        (f"{shlex.quote(sys.executable)} -m ptoref run {{bin}} --trace {{trace}}", "nothing to shrink"),
    ],
)
def test_a_command_that_cannot_serve_gets_its_reason(program, run, message):
    result = invoke("shrink", program, "--run", run, "--timeout", 1 if "sleep" in run else 60)
    assert result.exit_code == 2 and message in result.stderr
