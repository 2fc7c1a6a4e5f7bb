"""The claims of the paper on generator faults, and how each is judged."""

from functools import partial

from gridwhy.studies.claims import (
    AMOUNT,
    Claim,
    Judgement,
    Measure,
    Paper,
    Samples,
    Verdict,
    above,
    estimate,
    overall,
    percent,
    untestable,
)
from gridwhy.studies.generator_study import detectors, trajectories

CLOSE = 0.5  # points of accuracy: four of the paper's 800 samples
CLEAR_LEAD = 1.0  # points; the paper reports leads of 5 to 52
NETWORKS = {"bp": ("BP", 72.95), "elm": ("ELM", 45.4), "rbf": ("RBF", 82.5)}
OURS = Measure("adaptive, noise", "Constrained rule base", paper=99.0)

SIMULATOR = (
    "The paper gives no machine constants and no readable topology: we use the IEEE 39-bus system, with the "
    "controllers linked in a ring."
)
SETTING = (
    SIMULATOR,
    "The paper's rule table is not available. The starting table is the shipped one, with references at quantiles.",
    "800 training samples come from 80 runs with sensor noise, after the start-up swing; 2,000 test samples come from "
    "20 other runs. The paper describes no split.",
)


def _mean(samples: Samples, key: str, digits: int = 1) -> str:
    return f"{samples[key].mean():.{digits}f}"


def _lead(samples: Samples, rival: str) -> Verdict:
    return above(samples[OURS.key] - samples[f"{rival}, noise"], CLEAR_LEAD)


def _consensus(samples: Samples) -> Judgement:
    return Judgement(
        above(-samples["agreed"], -20),
        f"Every angle and speed is within 0.001 of rest after {estimate(samples['agreed'], AMOUNT).text(1, 's')}.",
    )


def _signature(samples: Samples) -> Judgement:
    return Judgement(
        above(samples["speed apart"], samples["angle apart"]),
        f"G1's speed is outside the healthy generators' range {percent(samples, 'speed apart')} of the time, and its "
        f"angle {percent(samples, 'angle apart')}. The controller turns a steady push into an angle shift.",
    )


def _accuracy(fault: str, paper: float, samples: Samples) -> Judgement:
    return Judgement(
        above(samples[fault], paper - CLOSE),
        f"The detector is right on {percent(samples, fault)} of the moments of healthy and {fault} runs.",
    )


def _traditional_accuracy(samples: Samples) -> Judgement:
    return Judgement(
        _lead(samples, "traditional"),
        f"Without constraints the rule base is right {percent(samples, 'traditional, noise')} of the time, and with "
        f"them {percent(samples, OURS.key)}.",
    )


def _interpretability(samples: Samples) -> Judgement:
    return Judgement(
        overall(
            above(samples["traditional dips"], samples["adaptive dips"]),
            above(samples["traditional drift"], samples["adaptive drift"]),
        ),
        f"Traditional training leaves a dip in {_mean(samples, 'traditional dips')} of the 30 rules; it moves a belief "
        f"by {_mean(samples, 'traditional drift', 3)} on average. Constrained training leaves "
        f"{_mean(samples, 'adaptive dips', 0)}, and moves one by {_mean(samples, 'adaptive drift', 3)}.",
    )


def _domain(samples: Samples) -> Judgement:
    adaptive, fixed = (estimate(samples[f"{mode} error"], AMOUNT).text(4) for mode in ("adaptive", "fixed"))
    return Judgement(
        above(samples["fixed error"], samples["adaptive error"]),
        f"The held-out squared error is {adaptive} with the adaptive domain and {fixed} with a fixed one.",
    )


def _networks(samples: Samples) -> Judgement:
    tuned = ", ".join(f"{name} {_mean(samples, f'{key}, noise')}%" for key, (name, _) in NETWORKS.items())
    return Judgement(
        overall(*(_lead(samples, key) for key in NETWORKS)),
        f"Once tuned, the networks reach {tuned}, against the rule base's {_mean(samples, OURS.key)}%.",
    )


def _tree(samples: Samples) -> Judgement:
    return Judgement(
        _lead(samples, "tree"),
        f"The fault-tree rule base is right {percent(samples, 'tree, noise')} of the time, and the paper's "
        f"{percent(samples, OURS.key)}.",
    )


def _disturbed(samples: Samples) -> Judgement:
    return Judgement(
        overall(*(above(samples[f"adaptive, {condition}"], 95) for condition in ("loads", "neighbour"))),
        f"With load changes the detector is right {percent(samples, 'adaptive, loads')} of the time, and "
        f"{percent(samples, 'adaptive, neighbour')} once a neighbour's fault must not count. A tuned BP network gets "
        f"{_mean(samples, 'bp, loads')}% and {_mean(samples, 'bp, neighbour')}% from the same angle and speed.",
    )


_CLOSE = f"It counts as reproduced when the whole interval lies above the paper's figure less {CLOSE} points."
_LEAD = f"A lead counts when its whole interval lies above {CLEAR_LEAD:g} point."

PAPER = Paper(
    "generators",
    "Generator faults: an adaptive, interpretable belief rule base",
    (
        Claim(
            "consensus",
            "Healthy generators settle together",
            "Under the adaptive controller, all angles and speeds come to agree.",
            "Figures 5 and 6",
            _consensus,
            trajectories,
            (Measure("agreed", "Time to agree", "s"),),
            (
                SIMULATOR,
                "Seed 0 has the paper's starting state, and the others a random one. No noise, no load changes.",
            ),
        ),
        Claim(
            "signature",
            "A fault shows in speed more than in angle",
            "With incipient faults, the faulty generators' speeds stand out clearly, but not their angles.",
            "Figures 7 and 8",
            _signature,
            trajectories,
            (Measure("speed apart", "Time with speed apart"), Measure("angle apart", "Time with angle apart")),
            (SIMULATOR, "Apart means outside all that G3 to G8, which have no faulty neighbour, do after 4 s."),
        ),
        *(
            Claim(
                fault,
                f"{fault.capitalize()} faults are detected",
                f"With {fault} faults on G1 and G10, the detector for G1 is right {paper:g}% of the time.",
                where,
                partial(_accuracy, fault, paper),
                detectors,
                (Measure(fault, "Accuracy", paper=paper),),
                (*SETTING, "One detector is trained on both kinds of fault.", _CLOSE),
            )
            for fault, paper, where in (("incipient", 99.0, "Figure 10"), ("abrupt", 99.5, "Figure 13"))
        ),
        Claim(
            "traditional",
            "It is more accurate than a traditional rule base",
            "Trained without the constraints or the adaptive domain, the rule base is right only 82% of the time.",
            "Figure 16",
            _traditional_accuracy,
            detectors,
            (OURS, Measure("traditional, noise", "Traditional", paper=82), Measure("expert, noise", "Untrained table")),
            (*SETTING, _LEAD),
        ),
        Claim(
            "interpretable",
            "Constraints keep the rules readable",
            "Constrained rules follow the starting table and have no dips, where traditional training makes some.",
            "Figures 14, 15, 17 and 18",
            _interpretability,
            detectors,
            (
                Measure("adaptive dips", "Dips, constrained", "rules", paper=0),
                Measure("traditional dips", "Dips, traditional", "rules"),
                Measure("adaptive drift", "Drift, constrained", "belief", digits=3),
                Measure("traditional drift", "Drift, traditional", "belief", digits=3),
            ),
            (*SETTING, "Drift is the mean absolute change of a belief."),
        ),
        Claim(
            "domain",
            "The adaptive search domain helps",
            "A domain that follows the error escapes local optima that a fixed one falls into.",
            "Equation 23",
            _domain,
            detectors,
            (
                Measure("adaptive error", "Adaptive domain", "MSE", digits=4),
                Measure("fixed error", "Fixed domain", "MSE", digits=4),
            ),
            (*SETTING, "The paper gives neither the domain's formula nor a measurement; the formula is ours."),
        ),
        Claim(
            "networks",
            "It beats BP, ELM and RBF networks",
            "Over ten data sets it averages 97.64%, against 72.95% for BP, 45.4% for ELM and 82.5% for RBF.",
            "Figure 22",
            _networks,
            detectors,
            (
                Measure(OURS.key, OURS.label, paper=97.64),
                *(Measure(f"{key}, noise", f"Tuned {name}", paper=paper) for key, (name, paper) in NETWORKS.items()),
            ),
            (*SETTING, "Each network's size and penalty are chosen by cross-validation over the training runs.", _LEAD),
        ),
        Claim(
            "fault-tree",
            "It beats a fault-tree rule base",
            "A hierarchical rule base built on a fault tree is right 93.5% of the time.",
            "Figure 23",
            _tree,
            detectors,
            (OURS, Measure("tree, noise", "Fault-tree rule base", paper=93.5)),
            (
                *SETTING,
                "The paper does not give the tree. Ours has a rule base for an abnormal angle and one for an abnormal "
                "speed, under an OR gate; each is trained without constraints.",
                _LEAD,
            ),
        ),
        Claim(
            "disturbed",
            "It is robust in a complex grid",
            "The method suits large and complex detection environments, with few false alarms and misses.",
            "Conclusions",
            _disturbed,
            detectors,
            tuple(
                Measure(f"{key}, {condition}", f"{name}, {what}")
                for condition, what in (("loads", "load changes"), ("neighbour", "faulty neighbours"))
                for key, name in {"adaptive": "Rule base", "bp": "BP", "elm": "ELM", "rbf": "RBF"}.items()
            ),
            (*SETTING, "The paper gives no figure; we ask for 95%. Every model is trained again for each condition."),
        ),
        untestable(
            "tables",
            "Its own rule table",
            "The reference values and optimised rules of Tables 2 to 5 give the reported results.",
            "Tables 2 to 5",
            "Those tables, the topology and the machine constants are not in the text that we have.",
        ),
    ),
)
