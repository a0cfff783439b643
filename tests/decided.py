"""A store in which scripted versions have met each fate, through the real gate and commands."""

from dataclasses import replace

from duties import succeeds
from scripted import Team, load_in_this_process
from sites import MARKER, marked_reports

from radsum.runs.run import finish_run, start_run

LEFT = f"{MARKER}-withdrew-consent"
REASON = "<b>Urgent</b> & agreed."


def decide_on_six_versions(folder, monkeypatch):
    """1 must be retrained, 2 was rolled back, 3 rejected, 4 forced, 5 superseded, and 6 waits."""
    load_in_this_process(monkeypatch)
    monkeypatch.setenv("RADSUM_ACTOR", "approver")
    team = Team(folder, monkeypatch)
    tests = [each for reports in team.tests.values() for each in reports]

    def next_run(**promotion):
        settings = team.run.settings
        finish_run(team.run, None)
        changed = settings.promotion.model_copy(update=promotion)
        team.run = start_run(settings.model_copy(update={"promotion": changed}))

    def normal_for(reports):
        return team.right | {each.id: "No acute abnormality." for each in reports}

    theirs = team.split([replace(next(marked_reports("narrative", 1, 3)), patient_id=LEFT)])
    team.offer("one", normal_for(tests[::9]), part_trained_on=[theirs])
    team.offer("two", team.right)
    succeeds("rollback", "--reason", "Worse in use.")
    succeeds("release", "--reason", "Looked into.")
    team.offer("three", {})
    team.offer("four", normal_for(tests[::2]))
    succeeds("promote", 4, "--force", "--reason", REASON)
    succeeds("exclude", "--patient", LEFT)

    next_run(approval="manual")
    team.offer("five", team.right)
    next_run(max_length_ratio=1.5)
    more = team.split(list(marked_reports("narrative", 36, 2)))
    team.sources["narrative"] = team.sources["narrative"].model_copy(update={"train": more})
    team.serve(*team.sources)
    team.submit(team.train("six", normal_for(tests[1:4:2])))
    finish_run(team.run, None)
    return team
