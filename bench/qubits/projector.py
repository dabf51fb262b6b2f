#!/usr/bin/env python3
"""Plots what a list of qubits would add to a projector, and prints the same as a Markdown table.

(ritz-bench --json qubits/projector; ritz-overheads) | projector.py docs/images/projector.svg
"""

import argparse
import json
import sys
from dataclasses import dataclass
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.ticker import FormatStrFormatter, PercentFormatter

RITZ, LIST, FLOOR = "#0b62a4", "#c8501e", "#707070"


@dataclass
class Row:
    """Times are in microseconds."""

    qubits: int
    ritz: float
    list: float
    floor: float

    @property
    def share(self) -> float:
        return self.list / (self.list + self.ritz)


def read_rows() -> tuple[str, list[Row]]:
    """With the name of the GPU."""
    lines = [json.loads(line) for line in sys.stdin]
    cases = {line["case"]: line for line in lines if "case" in line and not line["wrong"]}
    pairs = [(line, cases.get(f"qubits/projector-{line['qubits']}")) for line in lines if "floor" in line]
    rows = [Row(a["qubits"], 1e6 * b["seconds"], 1e6 * a["list"], 1e6 * a["floor"]) for a, b in pairs if b]
    if not rows or len(rows) < len(pairs):
        sys.exit("expected the lines of ritz-overheads, and a right answer from ritz-bench for each of them")
    return next(iter(cases.values()))["hardware"], rows


def draw(hardware: str, rows: list[Row], path: Path) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "ritz"})
    figure, (times, shares) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
    figure.suptitle(f"A projector on five qubits, in c128, on an {hardware}")
    qubits = [row.qubits for row in rows]

    times.semilogy(qubits, [row.ritz for row in rows], "o-", color=RITZ, label="Ritz, which sends no list")
    times.semilogy(qubits, [row.list for row in rows], "s-", color=LIST, label="Allocating, copying and freeing a list")
    times.semilogy(
        qubits, [row.floor for row in rows], "--", color=FLOOR, label="Floor: a launch that writes the state"
    )
    times.yaxis.set_major_formatter(FormatStrFormatter("%g"))
    times.set(ylabel="µs a call", ylim=(min(row.ritz for row in rows) / 2, None))
    times.legend(frameon=False, fontsize="small")

    bars = shares.bar(qubits, [row.share for row in rows], 1.4, color=LIST)
    shares.bar_label(bars, fmt="{:.0%}", fontsize="small")
    shares.yaxis.set_major_formatter(PercentFormatter(1))
    shares.set(ylabel="Share that the list would take", ylim=(0, 1))

    for axes in times, shares:
        axes.set(xlabel="Qubits in the register", xticks=qubits)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("picture", type=Path, help="the file to write; its suffix gives the format")
    picture = parser.parse_args().picture
    hardware, rows = read_rows()
    draw(hardware, rows, picture)
    print("| Qubits | Ritz, µs | Floor, µs | List, µs | Its share |\n|---|---|---|---|---|")
    for row in rows:
        print(f"| {row.qubits} | {row.ritz:.3g} | {row.floor:.3g} | {row.list:.3g} | {row.share:.0%} |")


if __name__ == "__main__":
    main()
