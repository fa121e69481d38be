"""`python -m critbatch.article DIR`: prints the table, and writes it and the figures in DIR."""

from __future__ import annotations

import argparse
import csv
import math
from pathlib import Path

from critbatch.archive import ArchiveError
from critbatch.article.claims import STANDARD_ERRORS, Claim, claims
from critbatch.article.figures import figures
from critbatch.article.simulation import Simulations
from critbatch.plot import house_style
from critbatch.words import number


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m critbatch.article")
    parser.add_argument("folder", type=Path, metavar="DIR", help="the -o of jobs/article.sbatch")
    folder: Path = parser.parse_args().folder
    simulations = Simulations(folder)
    try:
        found = claims(simulations)
        _write_csv(found, folder / "claims.csv")
        (folder / "figures").mkdir(exist_ok=True)
        with house_style():
            for plot in figures(simulations):
                plot.save(folder / "figures")
    except (ArchiveError, OSError) as error:
        parser.exit(2, f"critbatch: error: {error}\n")
    print(_markdown(found))
    agreeing = sum(claim.allows(claim.formula) for claim in found)
    print(f"\n{agreeing} of {len(found)} agree within {STANDARD_ERRORS} standard errors.")


def _write_csv(found: list[Claim], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["claim", "case", "literal", "formula", "simulated", "stderr", "agrees"])
        for claim in found:
            literal = "" if math.isnan(claim.literal) else claim.literal
            simulated = claim.simulated.value, claim.simulated.stderr
            agrees = claim.allows(claim.formula)
            writer.writerow([claim.topic, claim.case, literal, claim.formula, *simulated, agrees])


def _markdown(found: list[Claim]) -> str:
    rows = [["claim", "case", "literal", "formula", "simulated", "agrees"]]
    for claim in found:
        stderr = round(claim.simulated.stderr, 9)
        rows.append(
            [
                claim.topic,
                claim.case,
                "" if math.isnan(claim.literal) else number(claim.literal, 4),
                number(claim.formula, 4),
                f"{number(claim.simulated.value, 4)} ± {number(stderr, 1)}",
                "yes" if claim.allows(claim.formula) else "NO",
            ]
        )
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


if __name__ == "__main__":
    main()
