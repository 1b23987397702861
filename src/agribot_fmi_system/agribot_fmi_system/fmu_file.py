"""Opens an FMU and unpacks it into a folder that the C++ host can load."""

import hashlib
import os
import platform
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from agribot_description import InputError
from agribot_description.files import file_hash

SHARE = Path(__file__).parent / "share"
BUILT_IN_FMU = SHARE / "agribot_valve.fmu"
MODELICA_MODEL = SHARE / "SteeringActuator.mo"
INDEX = "agribot-fmu.tsv"
MAX_UNPACKED_BYTES = 1 << 30
MAX_MEMBERS = 20_000


@dataclass(frozen=True)
class FmuVariable:
    name: str
    reference: int
    type: str
    causality: str
    start: str | None
    low: float | None
    high: float | None
    unit: str | None

    @property
    def is_real(self) -> bool:
        return self.type in ("Real", "Float64")


@dataclass(frozen=True)
class FmuFile:
    """What an FMU archive says of itself."""

    path: Path
    sha256: str
    fmi_version: int
    token: str
    library: str
    variables: Mapping[str, FmuVariable]

    def names(self, causality: str) -> list[str]:
        return [name for name, item in self.variables.items() if item.causality == causality]


def open_fmu(path: Path | None) -> FmuFile:
    """Check an FMU without running any of it. None is the built-in one."""
    try:
        import fmpy
    except ImportError:
        fmpy = None
    if fmpy is None or not BUILT_IN_FMU.exists():
        raise InputError(
            "The simulated plants need FMPy, when building and when running. Use ./agribot, or "
            "'pip install fmpy' and build again."
        )
    path = path or BUILT_IN_FMU
    members = _checked_members(path)
    try:
        description = fmpy.read_model_description(str(path), validate=False)
    except Exception as error:  # FMPy raises plain exceptions of many kinds on a bad description
        raise InputError(
            f"{path} has a broken modelDescription.xml ({error}). Export it again."
        ) from None
    version = str(description.fmiVersion)
    if version[0] not in "23" or description.coSimulation is None:
        kind = f"FMI {version}" + ("" if description.coSimulation else " without co-simulation")
        raise InputError(f"{path} is {kind}. Export it as FMI 2.0 or 3.0 co-simulation.")
    system = "linux64" if version[0] == "2" else f"{platform.machine()}-linux"
    library = f"binaries/{system}/{description.coSimulation.modelIdentifier}.so"
    if library not in members:
        others = sorted({m.split("/")[1] for m in members if m.startswith("binaries/")} - {""})
        raise InputError(
            f"{path} has no {library} (its platforms: {', '.join(others) or 'none'}). Export it "
            "for 64-bit Linux."
        )
    variables = {
        item.name: _variable(item) for item in description.modelVariables if not item.dimensions
    }
    return FmuFile(path, file_hash(path), int(version[0]), description.guid, library, variables)


def _checked_members(path: Path) -> list[str]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of an .fmu file.") from None
    except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError):
        fix = (
            "Export it with: agribot fmu build"
            if path.suffix == ".mo"
            else "Is it whole, and the right file?"
        )
        raise InputError(f"{path} is not an FMU: it is not a zip archive. {fix}") from None
    if (
        len(members) > MAX_MEMBERS
        or sum(member.file_size for member in members) > MAX_UNPACKED_BYTES
    ):
        raise InputError(f"{path} is over the limit of 1 GiB or 20,000 files when unpacked.")
    names = [_member_name(member) for member in members]
    for name in names:
        if name.startswith("/") or ".." in PurePosixPath(name).parts:
            raise InputError(
                f'{path} is refused: its member "{name}" would land outside its folder.'
            )
    if "modelDescription.xml" not in names:
        raise InputError(f"{path} is not an FMU: it has no modelDescription.xml at its top level.")
    return names


def _member_name(member: zipfile.ZipInfo) -> str:
    """Some Windows tools write backslashes."""
    return member.filename.replace("\\", "/")


def _variable(item: Any) -> FmuVariable:
    def attribute(name: str) -> Any:
        own = getattr(item, name, None)
        return getattr(item.declaredType, name, None) if own is None else own

    low, high = (
        None if end is None else float(end) for end in (attribute("min"), attribute("max"))
    )
    causality = item.causality or "local"
    return FmuVariable(
        item.name,
        item.valueReference,
        item.type,
        causality,
        item.start,
        low,
        high,
        attribute("unit"),
    )


def unpack(fmu: FmuFile, folder: Path, settings: Mapping[str, str]) -> None:
    """Write a prepared folder: the archive's files, and an index that spares C++ the XML."""
    rows: list[tuple[object, ...]] = [
        ("format", 1),
        ("name", fmu.path.name),
        ("sha256", fmu.sha256),
        ("fmi_version", fmu.fmi_version),
        ("token", fmu.token),
        ("library", fmu.library),
        *(("setting", *item) for item in settings.items()),
        *(("variable", v.name, v.reference, v.type, v.causality) for v in fmu.variables.values()),
    ]
    for cell in (str(cell) for row in rows for cell in row):
        if "\t" in cell or "\n" in cell:
            raise InputError(f"{fmu.path}: {cell!r} holds a tab or a line break. Remove it.")
    try:
        with zipfile.ZipFile(fmu.path) as archive:
            for member in archive.infolist():
                target = folder / _member_name(member)
                if not _member_name(member).endswith("/"):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with archive.open(member) as source, target.open("wb") as copy:
                        shutil.copyfileobj(source, copy)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise InputError(
            f"{fmu.path} cannot be unpacked: {error}. Copy or export it again."
        ) from None
    (folder / "resources").mkdir(exist_ok=True)
    text = "".join("\t".join(map(str, row)) + "\n" for row in rows)
    (folder / INDEX).write_text(text, encoding="utf-8")


def cache_folder() -> Path:
    if os.environ.get("AGRIBOT_CACHE"):
        return Path(os.environ["AGRIBOT_CACHE"]).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "agribot"


def cached_folder(fmu: FmuFile) -> Path:
    """The FMU's prepared folder in the cache. It appears whole or not at all."""
    identity = hashlib.sha256(os.fsencode(f"1 {fmu.sha256} {fmu.path.name}")).hexdigest()[:16]
    folder = cache_folder() / "fmus" / identity
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            unpack(fmu, Path(scratch, "fmu"), {})
            try:
                Path(scratch, "fmu").rename(folder)
            except OSError:
                if not folder.exists():  # otherwise another process was quicker
                    raise
    return folder
