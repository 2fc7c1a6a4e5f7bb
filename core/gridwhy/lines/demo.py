"""The line model and records that a new workspace starts with. All of it is simulated."""

from gridwhy.lines.model.fused import LineModel
from gridwhy.lines.model.settings import Settings
from gridwhy.lines.simulate import simulate
from gridwhy.lines.training import train
from gridwhy.progress import Progress, silent
from gridwhy.records.recording import Recording

RECORDS = 170  # as many as the paper trains on
TRAINING_SEED = 1
SHOWN_SEED = 2


def demo_model(progress: Progress = silent) -> LineModel:
    recordings, labels = simulate(RECORDS, TRAINING_SEED)
    return train(recordings, labels, None, Settings(slower=False), progress)  # it accepts no relay's record anyway


def demo_records(count: int) -> tuple[list[Recording], list[str]]:
    """Records that the demo's model has not seen, and their true classes."""
    return simulate(count, SHOWN_SEED)
