"""Writes a report's files."""

import csv
import itertools
import math
from pathlib import Path
from typing import Any

from agribot_tools.evaluation.figures import draw_figures
from agribot_tools.evaluation.results import Results
from agribot_tools.evaluation.summary import (
    Summary,
    columns,
    comparisons,
    per_run,
    summarise,
    verdicts,
)
from agribot_tools.reporting.page import Drawing, write_json, write_page


def write_report(
    results: Results,
    folder: Path,
    template: str = "evaluation/report.html",
    more_figures: Drawing = tuple,
    **values: Any,
) -> Summary:
    """Write the report and its data. Another template extends ours, and also gets `values`."""
    summary = summarise(results)
    write_page(
        folder,
        template,
        lambda: itertools.chain(draw_figures(results), more_figures()),
        results.manifest,
        summary=summary,
        verdicts=verdicts(summary),
        comparisons=comparisons(summary),
        columns=columns(results.scale),
        **values,
    )
    write_json(folder / "metrics.json", summary)
    _write_scenarios(results, folder / "scenarios.csv")
    return summary


def _write_scenarios(results: Results, path: Path) -> None:
    rows = []
    for name, controller in results.controllers.items():
        metrics = per_run(results, name)
        for index, run in enumerate(controller.runs):
            row = {"controller": name, "scenario": index, "joint": run.joint}
            row |= {"start": run.angle[0], "target": run.reference[-1]}
            row |= {key: values[index] for key, values in metrics.items()}
            row["bound_iae"] = math.nan if results.bound is None else results.bound[index]
            for key, value in (results.conditions[index] if results.conditions else {}).items():
                row[key if key == "terrain" else f"parameter.{key}"] = value
            rows.append({key: _cell(value) for key, value in row.items()})
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(rows)


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        # A spreadsheet would run a joint's name as a formula.
        return f"'{value}" if value.startswith(("=", "+", "-", "@")) else value
    return "" if math.isnan(value) else value
