from tests.cli.conftest import in_scratch_folder

__all__ = ["in_scratch_folder"]
