"""Writes the tables and the picture of doc/performance.md from a run of benchmarks.py.

A table stands between the lines <!-- SECTION --> and <!-- end -->. The words around it are kept,
and so are the tables and points of the sections that the run lacks.
For a saved run: build/peers/bin/python tests/performance/publish.py build/benchmarks.json
"""

import csv
import json
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from harness import Record, cells_of

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "doc" / "performance.md"

# The points of the picture, so that it can be drawn again after a run of some sections.
POINTS = Path(__file__).with_name("plotted.csv")
POINT_COLUMNS = ("section", "name", "peer", "ratio", "target")

# These time several jobs on each case, and name a figure "case: job". In all it has so many colons.
CROSSED_SECTIONS = {"sizes": 1, "interfaces": 2}


def table(rows: list[dict[str, str]]) -> str:
    """Without the columns that are empty throughout."""
    names = dict.fromkeys(name for row in rows for name in row)
    columns = [name for name in names if any(row.get(name) for row in rows)]
    lines = [columns, *([row.get(name, "") for name in columns] for row in rows)]
    texts = ["| " + " | ".join(line) + " |" for line in lines]
    return "\n".join([texts[0], "|---" * len(columns) + "|", *texts[1:]])


def plain_rows(records: list[Record]) -> list[dict[str, str]]:
    """A detail that most figures have gets a column of its own."""
    counts = Counter(name for record in records for name in record["details"])
    common = [name for name, count in counts.items() if 2 * count > len(records)]
    rows = []
    for record in records:
        details = dict(record["details"])
        own = {name.capitalize(): str(details.pop(name, "")) for name in common}
        cells = cells_of(record | {"details": details})
        rest = cells.pop("Details")
        rows.append(cells | own | {"Details": rest})
    return rows


def crossed_rows(records: list[Record]) -> list[dict[str, str]]:
    """A row per case and a column per job. Only figures with a target show their peer."""
    rows: dict[str, dict[str, str]] = {}
    for record in records:
        case, job = record["name"].rsplit(": ", 1)
        cells = cells_of(record)
        row = rows.setdefault(case, {"Case": case})
        parts = [cells["ersatz"]]
        if record["target"] is not None:
            row["Peer"] = cells["Peer"]
            parts += [cells["Ratio"] + (" **missed**" if "missed" in cells["Target"] else "")]
        row[job[0].upper() + job[1:]] = ", ".join(filter(None, [*parts, cells["Of peak"]]))
    return list(rows.values())


def tables_of(section: str, records: list[Record]) -> str:
    crossed = [row for row in records if row["name"].count(": ") == CROSSED_SECTIONS.get(section)]
    plain = [row for row in records if row not in crossed]
    return "\n\n".join(table(rows) for rows in (crossed_rows(crossed), plain_rows(plain)) if rows)


def update_points(sections: dict[str, list[Record]]) -> list[Record]:
    """Replaces the saved points of these sections by their figures with targets; returns all."""
    with POINTS.open(encoding="utf-8") as file:
        points: list[Record] = [
            row | {"ratio": float(row["ratio"]), "target": float(row["target"])}
            for row in csv.DictReader(file)
            if row["section"] not in sections
        ]
    for section, records in sections.items():
        points += [row | {"section": section} for row in records if (row["target"] or 0) >= 1]
    page = PAGE.read_text()
    points.sort(key=lambda point: page.find(f"<!-- {point['section']} -->"))
    with POINTS.open("w", encoding="utf-8") as file:
        writer = csv.DictWriter(file, POINT_COLUMNS, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(points)
    return points


def draw(points: list[Record]) -> None:
    sys.path.append(str(ROOT / "examples"))
    import plotting

    beside_eigen = [row for row in points if row["peer"] == "Eigen"]
    others = [row for row in points if row["peer"] != "Eigen"]
    figure, panels = plotting.new_figure(1, 2, size=(13, 5.2))
    for axes, rows, peer in zip(
        panels, (others, beside_eigen), ("the peer", "an Eigen loop"), strict=True
    ):
        names = [row["name"] + (f" ({row['peer']})" if rows is others else "") for row in rows]
        met = [row["ratio"] >= row["target"] for row in rows]
        colors = [plotting.BLUE if is_met else plotting.ORANGE for is_met in met]
        axes.scatter([row["ratio"] for row in rows], names, color=colors, label="measured")
        axes.scatter([row["target"] for row in rows], names, marker="|", color="k", label="target")
        axes.set(xscale="log", xlabel=f"times faster than {peer}")
        axes.tick_params(axis="y", labelsize=8)
        axes.tick_params(axis="x", which="minor", labelbottom=False)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.invert_yaxis()
    panels[0].legend(frameon=True, loc="lower right")
    panels[1].set_xticks([1, 2, 4, 10, 20])
    figure.savefig(PAGE.with_suffix(".png"))


def publish(results: dict[str, Any]) -> None:
    sections = results["sections"]
    texts = {name: tables_of(name, records) for name, records in sections.items()}
    # The page's peak is that of the last run to give shares of it.
    if any("share_of_peak" in record for records in sections.values() for record in records):
        texts["peak"] = (
            f"One core's measured peak is {results['peak'] / 1e9:.0f} GFLOP/s in double "
            "precision, and twice that in single."
        )

    def fill(match: re.Match[str]) -> str:
        name = match[1]
        return f"<!-- {name} -->\n{texts[name]}\n<!-- end -->" if name in texts else match[0]

    draw(update_points(sections))
    page = re.sub(r"<!-- (\w+) -->\n.*?<!-- end -->", fill, PAGE.read_text(), flags=re.DOTALL)
    PAGE.write_text(page)


if __name__ == "__main__":
    publish(json.loads(Path(sys.argv[1]).read_text()))
