"""Where the ASL, the catalogs, the encodings and the targets are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries them inside the package; a checkout keeps them beside it.
DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent

ASL = DATA / "asl"
CATALOGS = DATA / "catalogs"
ENCODINGS = DATA / "encodings"
TARGET_FOLDERS = DATA / "targets"
