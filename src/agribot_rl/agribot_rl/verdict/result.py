"""A verdict, as an object, as JSON and as text."""

from dataclasses import dataclass
from typing import Literal, TypedDict


class Margins(TypedDict):
    """The most that was tried and borne. None where the loop is unsteady without any."""

    delay: float | None  # s
    gain: float | None


class VerdictData(TypedDict):
    verdict: Literal["pass", "fail"]
    reasons: list[str]
    margins: Margins | None


@dataclass(frozen=True)
class Verdict:
    faults: tuple[str, ...] = ()
    # What a reader must know although it fails nothing
    remarks: tuple[str, ...] = ()
    margins: Margins | None = None

    @classmethod
    def from_data(cls, data: VerdictData) -> "Verdict":
        reasons = tuple(data["reasons"])
        faults, remarks = ((), reasons) if data["verdict"] == "pass" else (reasons, ())
        return cls(faults, remarks, data["margins"])

    @property
    def passed(self) -> bool:
        return not self.faults

    @property
    def reasons(self) -> tuple[str, ...]:
        return (*self.faults, *self.remarks)

    def __and__(self, other: "Verdict") -> "Verdict":
        """Both must pass."""
        margins = self.margins or other.margins
        return Verdict(self.faults + other.faults, self.remarks + other.remarks, margins)

    def as_data(self) -> VerdictData:
        return {
            "verdict": "pass" if self.passed else "fail",
            "reasons": list(self.reasons),
            "margins": self.margins,
        }

    def headline(self, name: str = "The controller") -> str:
        if not self.passed:
            return f"FAIL: {name} is not fit to try on this machine."
        if not self.margins or self.margins["delay"] is None or self.margins["gain"] is None:
            return f"PASS: {name} meets the limits."
        return (
            f"PASS: {name} meets the limits on the model, and bears {self.margins['delay']:.2f} s "
            f"more delay or {self.margins['gain']:.3g} times the speed."
        )

    def text(self, name: str = "The controller") -> str:
        return "\n".join([self.headline(name), *(f"  {reason}" for reason in self.reasons)])
