"""The table and figures of `agribot paper`."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from agribot_rl.metrics import METRICS, interval
from agribot_rl.paper.experiments import Entry, Findings
from agribot_tools.evaluation.summary import aligned, columns
from agribot_tools.paper.claims import claims
from agribot_tools.reporting.page import write_json, write_page

FORMAT = 1
PLANTS = {
    "torque": "Without the FMU",
    "valve_table": "Valve table only",
    "full": "Full actuator",
}
_COLUMNS = {key: columns()[key] for key in ("paper_return", "iae", "final_error", "valve_travel")}
_COLOURS = {"PID": "#D55E00", "DDPG": "#0072B2", "SAC": "#009E73", "TD3": "#CC79A7"}


def write_paper_report(
    findings: Findings, seeds: Sequence[int], manifest: Mapping[str, Any], folder: Path
) -> dict[str, Any]:
    """Give what paper.json holds."""
    plants = {plant: _ranked(entries) for plant, entries in findings.items()}
    summary = {
        "format": FORMAT,
        "episodes": float(min(curve[-1, 0] for curve in findings["full"]["SAC"].curves)),
        "seeds": list(seeds),
        "scenarios": len(findings["full"]["PID"].metrics[0]["iae"]),
        "plants": plants,
        "claims": [asdict(claim) for claim in claims(plants)],
    }
    draw = functools.partial(_figures, findings)
    write_page(folder, "paper/report.html", draw, manifest, summary=summary, rows=_rows(summary))
    write_json(folder / "paper.json", summary)
    return summary


def paper_text(summary: Mapping[str, Any]) -> str:
    title = f"{summary['episodes']:g} episodes a run; means over {len(summary['seeds'])} seeds"
    verdicts = [
        f"{'Holds' if claim['holds'] else 'Not shown'}: {claim['statement']}"
        for claim in summary["claims"]
    ]
    return "\n".join([title, *aligned(_rows(summary)), *verdicts])


def _ranked(entries: Mapping[str, Entry]) -> dict[str, dict[str, Any]]:
    results = {name: _summary(entry, entries["PID"]) for name, entry in entries.items()}
    returns = [figures["paper_return"] for figures in results.values()]
    for figures in results.values():
        figures["rank"] = 1 + sum(other > figures["paper_return"] for other in returns)
    return results


def _summary(entry: Entry, pid: Entry) -> dict[str, Any]:
    returns = np.array([metrics["paper_return"] for metrics in entry.metrics])
    gain = returns.mean(axis=0) - pid.metrics[0]["paper_return"]
    return {
        **{key: float(np.mean([metrics[key] for metrics in entry.metrics])) for key in METRICS},
        "seed_returns": returns.mean(axis=1).tolist(),
        "return_over_pid": {"mean": float(gain.mean()), "interval": list(interval(gain))},
    }


def _rows(summary: Mapping[str, Any]) -> list[list[str]]:
    headings = [column.heading for column in _COLUMNS.values()]
    rows = [["Plant", "Rank", "Controller", *headings, "Return, worst to best seed"]]
    for plant, entries in summary["plants"].items():
        for name, figures in sorted(entries.items(), key=lambda entry: entry[1]["rank"]):
            returns = figures["seed_returns"]
            spread = f"{min(returns):.2f} to {max(returns):.2f}" if len(returns) > 1 else "–"
            cells = [column.shown(figures[key]) for key, column in _COLUMNS.items()]
            rows.append([PLANTS[plant], str(figures["rank"]), name, *cells, spread])
    return rows


def _figures(findings: Findings) -> Iterator[tuple[str, str, Figure]]:
    caption = "Return on validation scenarios: the mean of the seeds, and their range."
    yield "learning", caption, _learning(findings)
    for plant, title in PLANTS.items():
        caption = f"{title}: a small, a middling and a large step, with the median seed."
        yield f"tracking_{plant}", caption, _tracking(findings[plant], title)


def _learning(findings: Findings) -> Figure:
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, plant in zip(panels, ("valve_table", "full"), strict=True):
        for name, entry in findings[plant].items():
            if not entry.curves:
                continue
            # A resumed run may have been validated at other steps than the rest.
            episodes = entry.curves[0][:, 0]
            costs = -np.array([np.interp(episodes, *curve.T) for curve in entry.curves])
            colour = _COLOURS[name]
            axes.plot(episodes, costs.mean(axis=0), ".-", color=colour, label=name)
            axes.fill_between(episodes, costs.min(0), costs.max(0), color=colour, alpha=0.15)
        axes.set(title=PLANTS[plant], xlabel="Episodes", yscale="log")
    panels[0].yaxis.set_major_locator(LogLocator(subs=(1, 1.5, 2, 3, 5, 7)))
    panels[0].yaxis.set_major_formatter("−{x:g}")
    panels[0].minorticks_off()
    panels[0].invert_yaxis()
    panels[0].set_ylabel("Return")
    panels[0].legend()
    return figure


def _tracking(entries: Mapping[str, Entry], title: str) -> Figure:
    first = entries["PID"].typical
    targets = first.references[-1]
    order = np.argsort(np.abs(targets - first.samples.true_position[0]))
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    figure.suptitle(title)
    panels = figure.subplots(2, 3, sharex=True, height_ratios=(2, 1))
    for (top, bottom), share in zip(panels.T, (0.15, 0.5, 0.85), strict=True):
        run = order[int(share * len(order))]
        top.axhline(np.degrees(targets[run]), color="black", linestyle=":", label="reference")
        for name, entry in entries.items():
            time, samples = entry.typical.time, entry.typical.samples
            angle = np.degrees(samples.true_position[:, run])
            top.plot(time, angle, color=_COLOURS[name], label=name)
            bottom.plot(time, samples.applied_duty[:, run], color=_COLOURS[name], linewidth=0.7)
        bottom.set(xlabel="Time (s)", ylim=(-1.1, 1.1))
    panels[0, 0].set_ylabel("Angle (°)")
    panels[1, 0].set_ylabel("Command")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside right upper")
    return figure
