"""Executes notebooks, and saves copies with their outputs under target/. See notebooks/run."""

import sys
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient

HERE = Path(__file__).resolve().parent


def execute(file: Path) -> None:
    notebook = nbformat.read(file, as_version=4)
    if any(cell.get("outputs") for cell in notebook.cells):
        sys.exit(f"{file.name} was saved with its outputs. Clear them.")
    started = time.monotonic()
    try:
        NotebookClient(notebook, timeout=600, resources={"metadata": {"path": HERE}}).execute()
    finally:
        (HERE / "target").mkdir(exist_ok=True)
        nbformat.write(notebook, HERE / "target" / file.name)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    plots = sum("image/png" in output.get("data", {}) for output in outputs)
    if plots == 0:
        sys.exit(f"{file.name} drew nothing.")
    print(f"{file.name}: passed in {time.monotonic() - started:.0f} s, with {plots} plots")


if __name__ == "__main__":
    for name in sys.argv[1:] or sorted(file.name for file in HERE.glob("*.ipynb")):
        execute(HERE / Path(name).name)
