"""The long work that a job can do. Each is `task(workspace, progress, **settings)` and returns JSON."""

TASKS = {
    "demo": "gridwhy.workspace.demo:build",
    "import records": "gridwhy.workspace.inbox.intake:import_upload",
    "diagnose inbox": "gridwhy.workspace.inbox.intake:diagnose_again",
    "train rules": "gridwhy.workspace.rule_training:run",
    "reproduce": "gridwhy.workspace.reproduction:run",
    "train lines": "gridwhy.workspace.line_training:run",
    "judge runs": "gridwhy.workspace.grid_runs:judge_upload",
    "calibrate": "gridwhy.workspace.grid_runs:calibrate_upload",
    "paper detectors": "gridwhy.workspace.grid_runs:train_paper_detectors",
}
