"""Draw the races' ratios from the table in the manual."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parents[2] / "docs"
ROW = r"^\| (\w+) \| (\S+/\d+) \|(?:[^|]*\|){3} ([\d.]+)× \|"

rows = re.findall(ROW, (DOCS / "performance.md").read_text(), re.MULTILINE)
races = list(dict.fromkeys(race for race, _, _ in rows))
figure, ax = plt.subplots(figsize=(7, 1 + 0.2 * len(rows)), layout="constrained")
bars = ax.barh(
    [f"{race}  {case}" for race, case, _ in rows],
    [float(ratio) - 1 for _, _, ratio in rows],
    left=1,
    color=[("#0072B2", "#56B4E9")[races.index(race) % 2] for race, _, _ in rows],
)
ax.bar_label(bars, [f"{ratio}×" for _, _, ratio in rows], padding=3, fontsize=8)
ax.set(xscale="log", xlim=(1, 250), ylim=(len(rows), -1), xlabel="times as fast as the rival")
ax.set_xticks([1, 2, 5, 10, 20, 50, 100], [1, 2, 5, 10, 20, 50, 100])
ax.tick_params(axis="y", labelsize=8)
figure.savefig(DOCS / "speed.png", dpi=90)
