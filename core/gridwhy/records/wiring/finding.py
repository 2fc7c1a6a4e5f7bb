"""What a wiring check found."""

from dataclasses import dataclass

from gridwhy.records.corrections import Correction


@dataclass(frozen=True)
class Finding:
    code: str  # "rotation", "reversed", "residual-dead" and so on
    sentence: str
    certain: bool  # then it has been allowed for; else the record is read as it is, and needs review
    correction: Correction
    bay: str = ""  # empty for voltages, which bays share
