"""One FMU for several joints: each joint's part of it, and what they must agree on."""

import dataclasses
import itertools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from agribot_description import Config, InputError
from agribot_description.valve_parameters import PUMP_VALVES
from agribot_fmi_system.fmu_file import PUMP_FMU, FmuFile
from agribot_fmi_system.signals import Binding

# These belong to the instance, and so cannot differ between the joints that it serves.
_INSTANCE_KEYS = ("fmu_step", "isolate", "reinstantiate")


def joint_fmus(
    configs: Mapping[str, Config], fmu_at: Callable[[Path | None], FmuFile]
) -> dict[str, FmuFile]:
    """The FMU as each joint sees it: its own variables without their prefix, and no other's."""
    on_pump = [
        name for name, own in configs.items() if own.actuator.shared and not own.actuator.fmu
    ]
    if len(on_pump) > PUMP_VALVES:
        raise InputError(
            f"{configs[on_pump[0]].where('actuator.shared')}: the built-in pump has {PUMP_VALVES} "
            f"valves, and {len(on_pump)} joints share it. Bring an FMU of your own."
        )
    valves = [f"valve{number + 1}." for number in range(PUMP_VALVES)]
    prefixes = dict(zip(on_pump, valves, strict=False))
    prefixes |= {name: own.actuator.prefix for name, own in configs.items() if own.actuator.prefix}
    whole = {
        name: fmu_at(PUMP_FMU if name in on_pump else own.actuator.fmu)
        for name, own in configs.items()
    }
    views = {}
    for name, fmu in whole.items():
        peers = [other for other in whole if whole[other].sha256 == fmu.sha256]
        hidden = [prefixes[other] for other in peers if other in prefixes]
        hidden += valves if fmu.path == PUMP_FMU else []
        signals = {other: set(vars(configs[other].actuator.variables).values()) for other in peers}
        theirs = set().union(*signals.values()) - signals[name]
        theirs = theirs if configs[name].actuator.shared else set()
        views[name] = _view(configs[name], fmu, prefixes.get(name), hidden, theirs)
    return views


def _view(
    config: Config, fmu: FmuFile, prefix: str | None, prefixes: Sequence[str], theirs: set[str]
) -> FmuFile:
    common, own = {}, {}
    for name, variable in fmu.variables.items():
        # "w10.tau" belongs to the prefix "w10", and not to "w1".
        owner = max((other for other in prefixes if name.startswith(other)), key=len, default=None)
        if owner is None and name not in theirs:
            common[name] = variable
        elif owner is not None and owner == prefix:
            own[name[len(owner) :]] = dataclasses.replace(variable, name=name[len(owner) :])
    if prefix and not own:
        raise InputError(
            f'{config.where("actuator.prefix")}: no variable of {fmu.path} starts with "{prefix}". '
            f"Its inputs are: {', '.join(fmu.names('input')[:12]) or 'none'}."
        )
    return dataclasses.replace(fmu, variables=common | own)


@dataclasses.dataclass(frozen=True)
class Member:
    """A joint whose config shares its FMU."""

    joint: str
    config: Config
    fmu: FmuFile
    binding: Binding
    values: Mapping[str, Any]
    ranges: Mapping[str, tuple[float, float]]

    def identity(self, name: str) -> tuple[str, int] | None:
        """The same for one variable, whatever a joint calls it; None for one of the host's."""
        variable = self.fmu.variables.get(name) or self.fmu.variables.get(name.removeprefix("fmu."))
        return (variable.type, variable.reference) if variable else None


def own_ranges(members: Sequence[Member]) -> dict[str, dict[str, tuple[float, float]]]:
    """Check joints that share FMUs, and leave each common parameter for the first to draw."""
    ranges = {member.joint: dict(member.ranges) for member in members}
    for first, second in itertools.combinations(members, 2):
        if first.fmu.sha256 == second.fmu.sha256:
            _check_signals(first, second)
            _common(first, second, "actuator.parameters", first.values, second.values)
            for name in _common(
                first, second, "randomisation.parameters", first.ranges, second.ranges
            ):
                ranges[second.joint].pop(name, None)
            for key in _INSTANCE_KEYS:
                if getattr(first.config.actuator, key) != getattr(second.config.actuator, key):
                    raise _disagreement(first, second, f"actuator.{key}")
    return ranges


def _check_signals(first: Member, second: Member) -> None:
    taken = {first.identity(name) for name in first.binding.names}
    for name in sorted(second.binding.names):
        if second.identity(name) in taken:
            raise InputError(
                f"{second.config.where('actuator.shared')}: {first.joint} and {second.joint} would "
                f'both use "{name}" of one instance of {second.fmu.path}. Give each joint its own '
                "actuator.prefix or actuator.variables. An FMU of one joint cannot be shared."
            )


def _common(
    first: Member, second: Member, key: str, ours: Mapping[str, Any], theirs: Mapping[str, Any]
) -> list[str]:
    """The second's names for what both set, which they must set alike."""
    given = {first.identity(name): value for name, value in ours.items()}
    given.pop(None, None)
    names = [name for name in theirs if second.identity(name) in given]
    for name in names:
        if theirs[name] != given[second.identity(name)]:
            raise _disagreement(first, second, f"{key}.{name}")
    return names


def _disagreement(first: Member, second: Member, key: str) -> InputError:
    # The place of the joint's own value, where there is one.
    origins = [
        m.config.origins.get(key.replace(".", f".joints.{m.joint}.", 1)) for m in (second, first)
    ]
    place = next((f"{origin}: " for origin in origins if origin), "")
    return InputError(
        f"{place}{key} differs between {first.joint} and {second.joint}, which share one instance "
        f"of {second.fmu.path.name}. Set it once, for all joints."
    )
