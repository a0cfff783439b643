"""The life of a registry, with each command run under the duty that should be enough for it."""

import json

from registry_kit import SETTINGS, build, offer, part, patient, prepare, radsum, step

from radsum.registry.history import list_versions
from radsum.registry.lineage.graph import lineage_of
from radsum.registry.models import aliases, fetch
from radsum.registry.store import Store
from radsum.runs.run import finish_run, start_run
from radsum.storage.workspace import home_path


def succeeds(*arguments):
    result = radsum(*arguments)
    assert result.exit_code == 0, f"{arguments}: {result.exception} {result.output}"
    return result.stdout


def retrain(become, weights, patients, **options):
    become("train")
    run = start_run(SETTINGS)
    version = build(run, weights, patients, **options)
    become("promote")
    step(run, "promote", lambda _: offer(version).champion.version, reuse=False)
    become("train")
    finish_run(run, None)
    return version


def live_through(become):
    """`become(duty)` changes the credentials. Gives the champion at the end."""
    become("train")
    run = start_run(SETTINGS)
    part(run, "radsum-summarizer-a", "unused", trained_on=[prepare(run, "d").sources["a"].train])
    finish_run(run, None)
    first = retrain(become, "first", "ab")
    retrain(become, "second", "abc", extra_part="radsum-router")

    become("promote")
    succeeds("rollback", "--reason", "Worse in use.")
    succeeds("release", "--reason", "Looked into.")
    succeeds("exclude", "--patient", patient("c"))
    freed = {
        each["kind"] for each in json.loads(succeeds("gc", "--keep-days=0", "--yes", "--json"))
    }
    assert freed >= {"weights", "data snapshot", "checkpoint", "step result"}, freed

    become("audit")
    succeeds("audit", "--export", home_path() / "evidence.zip")
    assert "radsum-ensemble" in succeeds("lineage", "--patient", patient("c"))

    become("serve")
    store = Store.open()
    assert aliases(store)["champion"] == first
    assert (fetch(store, first) / "weights.bin").read_text() == "first"
    assert len(list_versions(store)) == 2
    assert lineage_of(store, first)
    return first
