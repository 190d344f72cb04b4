"""Finding the ASL that defines an instruction."""

import pytest

from ptoref import InputError, isa
from ptoref.explain.sources import defining_file, definition, short_path

ISA = isa.load()


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("TSORT", "asl/tile/sort/TSORT.asl"),
        ("BSTART.TLOAD", "asl/tile/memory/TLOAD.asl"),
        ("TSTORE.SPART", "asl/tile/memory/TSTORE.SPART.asl"),
        ("BSTART.TSTORE.SPART", "asl/tile/memory/TSTORE.SPART.asl"),
        ("C.ADDI", "asl/scalar/alu/arithmetic.asl"),
        ("FENTRY", "asl/block/frames.asl"),
    ],
)
def test_defining_file(name, path):
    assert short_path(defining_file(name)) == path


def test_each_tile_operation_has_the_file_of_its_name():
    assert [defining_file(name).stem for name in ISA.tile_operations] == list(ISA.tile_operations)


def test_each_form_has_one_function_at_the_stated_line():
    for name in ISA.forms:
        path, line, text = definition(name)
        assert "\n".join(path.read_text().splitlines()[line - 1 :]).startswith(text)
        assert text.splitlines().count("begin") == 1, name


def test_unknown_name():
    with pytest.raises(InputError, match="TRANDOM"):
        defining_file("TRANDOM")
