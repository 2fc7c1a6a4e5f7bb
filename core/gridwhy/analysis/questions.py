"""The questions that are asked of a record, and the answers that each can have."""

from dataclasses import dataclass

PHASES = "ABC"
PAIRS = ("BC", "CA", "AB")  # each leaves out the phase of the same index
EARTH_FAULTS = ("AG", "BG", "CG")  # of one phase
BUS = "bus"


@dataclass(frozen=True)
class Question:
    id: str
    title: str
    classes: tuple[str, ...]  # empty where they are the record's own bays


QUESTIONS = {
    question.id: question
    for question in (
        Question("fault", "Was it a fault?", ("fault", "no fault")),
        Question(
            "cause",
            "If not a fault, what was it?",
            ("steady", "switching", "inrush", "motor start", "sag", "swing", "failed VT", "bad sample"),
        ),
        Question("phases", "Which phases?", (*PHASES, "AB", "BC", "CA", "ABC")),
        Question("earth", "Was it to earth?", ("to earth", "clear of earth")),
        Question("earthing", "How is the network earthed?", ("solid", "resistor", "isolated", "compensated")),
        Question("bay", "Which feeder, or the bus?", ()),
        Question("direction", "Which way?", ("forward", "reverse")),
        Question("nature", "How did it end?", ("standing", "cleared", "self-clearing", "intermittent")),
    )
}
