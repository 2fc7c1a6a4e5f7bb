"""The claims of the paper on line faults, and how each is judged."""

from itertools import pairwise

import numpy as np

from gridwhy.evidence.fusion import fuse
from gridwhy.lines.simulate import CLASSES
from gridwhy.lines.sources.svm import PAPER_POWERS
from gridwhy.studies.claims import (
    AMOUNT,
    PERCENT,
    POINTS,
    Claim,
    Example,
    Judgement,
    Measure,
    Paper,
    Samples,
    Surface,
    Verdict,
    above,
    estimate,
    overall,
    percent,
    untestable,
)
from gridwhy.studies.line_study import DEPTHS, FUSED, TEST, TRAINING, WIDTHS, paper_method

ACCURACY = 74.6
PRINTED = np.array([[0.039740, 0.248672, 0.506380, 0.185208], [0.000718, 0.772286, 0.168866, 0.058]])
MENDED = np.array([[0.039740, 0.268672, 0.506380, 0.185208], [0.000718, 0.772286, 0.168866, 0.058130]])
PRINTED_CONFLICT = 0.696203
NEAR = 3.0  # points of cross-validated accuracy: five of the 170 records

SETTING = (
    f"The paper's records are private. Ours are simulated: {TRAINING} to train on, as in the paper, and {TEST:,} fresh "
    "ones to test, in equal shares of its four classes. Only 3I0 is read.",
    "The paper names a linear kernel but searches g, so the kernel is RBF. The masses are the plain posteriors.",
)


def _lead(samples: Samples, first: str, second: str) -> str:
    return estimate(samples[first] - samples[second], POINTS).text(1, "points")


def _worked_example(_: Samples) -> Judgement:
    fusion = fuse(CLASSES, FUSED, MENDED)
    printed = np.outer(*PRINTED).sum() - PRINTED[0] @ PRINTED[1]
    verdicts: list[Verdict] = [
        "reproduces" if abs(conflict - PRINTED_CONFLICT) < 1e-6 else "does not reproduce"
        for conflict in (printed, fusion.conflict)
    ]
    sums = " and ".join(f"{total:g}" for total in PRINTED.sum(axis=1))
    return Judgement(
        overall(*verdicts),
        f"As printed, the masses sum to {sums}, and give K = {printed:.6f}. With two misprints mended they give "
        f"K = {fusion.conflict:.6f}, and {fusion.label} at {fusion.probability:.6f}.",
        (Example("The paper's example, mended", fusion),),
    )


def _accuracy(samples: Samples) -> Judgement:
    return Judgement(
        above(samples["fused"], ACCURACY),
        f"On simulated records the fused model is right {percent(samples, 'fused')} of the time. That shows that the "
        "method can reach such a figure, not that it does so in the field.",
    )


def _fusion_helps(samples: Samples) -> Judgement:
    return Judgement(
        overall(*(above(samples["fused"], samples[source]) for source in FUSED)),
        f"Fusion gains {_lead(samples, 'fused', 'SVM')} on the SVM, and {_lead(samples, 'fused', 'DBN')} on the DBN.",
    )


def _rescues(samples: Samples) -> Judgement:
    examples = []
    for source in FUSED:
        for posteriors in [case for case in samples[f"{source} case"] if case.any()][:1]:
            fusion = fuse(sorted(CLASSES), FUSED, posteriors)
            wrong = fusion.classes[posteriors[FUSED.index(source)].argmax()]
            examples.append(Example(f"The {source} says {wrong}; fusion rightly says {fusion.label}", fusion))
    shares = [
        f"puts the {source} right on {samples[f'{source} rescued'].mean():.1f}% of the records and wrong on "
        f"{samples[f'{source} spoiled'].mean():.1f}%"
        for source in FUSED
    ]
    verdict = overall(*(above(samples[f"{source} rescued"]) for source in FUSED))
    return Judgement(verdict, f"Fusion {shares[0]}. It {shares[1]}.", tuple(examples))


def _hard_classes(samples: Samples) -> Judgement:
    low, high, arcing, intermittent = (samples[name] for name in CLASSES)
    ranked = sorted(CLASSES, key=lambda name: samples[name].mean())
    listed = ", ".join(f"{name} {samples[name].mean():.1f}%" for name in ranked)
    return Judgement(
        above((low + arcing) / 2, (high + intermittent) / 2), f"From the hardest class to the easiest: {listed}."
    )


def _depth(samples: Samples) -> Judgement:
    return Judgement(
        above(samples["3 layers"], samples["1 layer"]),
        f"Going from one layer to three changes accuracy by {_lead(samples, '3 layers', '1 layer')}, and a fourth by "
        f"{_lead(samples, '4 layers', '3 layers')}.",
    )


def _width(samples: Samples) -> Judgement:
    leads = " and ".join(f"by {_lead(samples, '3 layers', name)} from one {name}" for name in WIDTHS)
    verdict = overall(*(above(samples["3 layers"], samples[name]) for name in WIDTHS))
    return Judgement(verdict, f"The paper's network differs in accuracy {leads}.")


def _training_time(samples: Samples) -> Judgement:
    times = [samples[f"{name}, time"] for name in DEPTHS]
    return Judgement(
        overall(*(above(deeper, shallower) for shallower, deeper in pairwise(times))),
        f"Four layers take {estimate(times[-1] / times[0], AMOUNT).text(1, 'times')} as long to train as one. "
        f"The fourth itself adds {estimate(times[-1] - times[-2]).text(2, 's')}.",
    )


def _pretraining(samples: Samples) -> Judgement:
    return Judgement(
        above(samples["3 layers"], samples["no pre-training"]),
        f"Pre-training changes accuracy by {_lead(samples, '3 layers', 'no pre-training')}.",
    )


def _grid(samples: Samples) -> Judgement:
    mean = samples["grid"].mean(axis=0)
    row, column = np.unravel_index(mean.argmax(), mean.shape)
    c, g = PAPER_POWERS[row], PAPER_POWERS[column]
    marks: dict[str, tuple[float, float]] = {"The paper's choice": (-2, 4), "Best on average": (g, c)}
    surface = Surface("The SVM's c–g search", "log₂ g", PAPER_POWERS, "log₂ c", PAPER_POWERS, mean, "%", marks)
    theirs = samples["paper's cell"]
    return Judgement(
        above(theirs, samples["grid"][:, row, column] - NEAR),
        f"The paper's cell scores {estimate(theirs, PERCENT).text(1, '%')}. The best cell on average, "
        f"c = {2.0**c:g} and g = {2.0**g:g}, scores {mean.max():.1f}%.",
        (surface,),
    )


_TIMED = "Times are processor seconds on this machine: the only figures that the seed does not fix."

PAPER = Paper(
    "lines",
    "Line faults: several models fused by evidence theory",
    (
        Claim(
            "worked-example",
            "The worked example",
            f"Two sources that disagree have a conflict of K = {PRINTED_CONFLICT}, and fuse to high resistance.",
            "Table 1 and Equation 16",
            _worked_example,
            assumptions=(
                "We infer that 0.248672 stands for 0.268672, and 0.058 for 0.058130: both sets then sum to 1.",
                "The paper says that the sources alone conclude high resistance and intermittent arcing. Its numbers "
                "give arcing and high resistance.",
            ),
        ),
        Claim(
            "accuracy",
            "Three faults in four are classed right",
            f"The fused model is right on {ACCURACY}% of records of four kinds of ground fault.",
            "Table 3",
            _accuracy,
            paper_method,
            (Measure("fused", "Fused", paper=ACCURACY),),
            SETTING,
        ),
        Claim(
            "fusion",
            "Fusion beats each of its sources",
            "Fusing the SVM and the DBN is more accurate than either alone.",
            "Figure 5",
            _fusion_helps,
            paper_method,
            (
                Measure("fused", "Fused", paper=ACCURACY),
                Measure("DBN", "DBN"),
                Measure("SVM", "SVM"),
                Measure("Logistic", "Logistic regression (not fused)"),
            ),
            SETTING,
        ),
        Claim(
            "rescue",
            "Fusion rescues each source's errors",
            "A record that the SVM gets wrong, and one that the DBN gets wrong, come out right once fused.",
            "Tables 1 and 2",
            _rescues,
            paper_method,
            tuple(
                Measure(f"{source} {effect}", f"{source} {was}, fusion {becomes}")
                for source in FUSED
                for effect, was, becomes in (("rescued", "wrong", "right"), ("spoiled", "right", "wrong"))
            ),
            (*SETTING, "The two records shown are the first seed's clearest rescues, so they are not typical."),
        ),
        Claim(
            "classes",
            "High resistance and intermittent arcs are the hard classes",
            "Low-resistance and arcing faults are classed well, and the other two are more often wrong.",
            "Figure 4",
            _hard_classes,
            paper_method,
            tuple(Measure(name, f"{name.capitalize()}, found") for name in CLASSES),
            (*SETTING, "Which classes overlap depends on the simulator's ranges as much as on the method."),
        ),
        Claim(
            "depth",
            "A deeper DBN is more accurate",
            "Accuracy rises clearly from one layer to two or three, and a fourth adds nothing.",
            "Table 4",
            _depth,
            paper_method,
            tuple(Measure(name, f"{name} {list(layers)}") for name, layers in DEPTHS.items()),
            (*SETTING, "Every depth is trained with the same rates and epochs."),
        ),
        Claim(
            "width",
            "The DBN needs its width",
            "Layers of 1000, 600 and 200 units are the best of those tried.",
            "Table 4",
            _width,
            paper_method,
            tuple(
                Measure(name + suffix, str(list(layers)), unit, digits=digits)
                for suffix, unit, digits in (("", "%", 1), (", time", "s", 2))
                for name, layers in (WIDTHS | {"3 layers": DEPTHS["3 layers"]}).items()
            ),
            (
                *SETTING,
                "Table 4 is not in the text that we have, so the narrower networks are our choice.",
                "Every width gets the same rates and epochs, which may leave the narrowest undertrained.",
                _TIMED,
            ),
        ),
        Claim(
            "time",
            "Each layer costs training time",
            "Training takes longer with every layer that is added.",
            "Figure 6",
            _training_time,
            paper_method,
            tuple(Measure(f"{name}, time", name, "s", digits=2) for name in DEPTHS),
            (*SETTING, _TIMED),
        ),
        Claim(
            "pretraining",
            "Pre-training helps the DBN",
            "Training the layers one by one, without labels, gives the network a good start.",
            "Equations 9 to 14",
            _pretraining,
            paper_method,
            (Measure("3 layers", "With pre-training"), Measure("no pre-training", "Without")),
            (*SETTING, "The paper argues this and does not measure it. Both networks get the same fine-tuning."),
        ),
        Claim(
            "grid",
            "The SVM is best at c = 16 and g = 0.25",
            "Of the 441 cells of the search, that one has the highest cross-validated accuracy, 63.6%.",
            "Figure 7",
            _grid,
            paper_method,
            (Measure("paper's cell", "c = 16, g = 0.25", paper=63.6), Measure("best cell", "Each seed's best cell")),
            (
                *SETTING,
                "Our g multiplies the mean squared difference of standardised features. The paper gives no scaling.",
                f"It counts as reproduced when its cell is within {NEAR:g} points of the best one.",
            ),
        ),
        untestable(
            "private",
            "The result on its own recordings",
            f"The {ACCURACY}% was measured on 212 field recordings from one company.",
            "Table 3",
            "The recordings are private. To test the method on yours, run gridwhy lines evaluate with --method paper.",
        ),
        untestable(
            "deep-rivals",
            "It beats two recent deep models",
            "It is well ahead of a federated LSTM, at 63.6%, and a quantum neural network, at 52.2%.",
            "Table 3",
            "Both were scored on the private recordings, and the paper gives little of them but a learning rate.",
        ),
    ),
)
