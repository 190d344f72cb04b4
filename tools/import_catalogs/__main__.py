import argparse
from pathlib import Path

from ptoref.paths import DATA
from tools.import_catalogs import files

parser = argparse.ArgumentParser(description="Writes catalogs/ and encodings/ from the published catalogs.")
parser.add_argument("reference", type=Path, help="a folder with the published JSON, in one folder for each release")
for name, text in files(parser.parse_args().reference):
    (DATA / name).parent.mkdir(parents=True, exist_ok=True)
    (DATA / name).write_text(text, encoding="utf-8")
