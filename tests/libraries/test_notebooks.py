"""Runs every cell of every notebook, with fewer games and less training."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import pytest

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
THOUSANDS = re.compile(r"\b\d+_000\b|(?<=games=)\d{4}\b")
FEWER = {
    "for rollouts in (1, 1, 2, 2, 2, 4, 4, 8, 8)": "for rollouts in (1, 1)",
    "4_194_304": "1",
    "seeds=5": "seeds=2",
    "Batch(2000,": "Batch(300,",
    '"games": 4000': '"games": 200',
    "precision=0.007": "precision=0.05",
}


def shrunk(code):
    for whole, small in FEWER.items():
        code = code.replace(whole, small)
    return THOUSANDS.sub(lambda number: str(int(number[0]) // 20), code)


@pytest.mark.filterwarnings("ignore:.*is non-interactive")
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_every_cell_runs_and_every_figure_draws(path, tmp_path, monkeypatch):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    names, drawn = {"__name__": "__main__"}, 0
    for number, cell in enumerate(notebook.cells):
        if cell.cell_type == "code":
            exec(compile(shrunk(cell.source), f"{path.name}, cell {number}", "exec"), names)
            for figure in plt.get_fignums():
                plt.figure(figure).canvas.draw()
                drawn += 1
            plt.close("all")
    assert drawn
