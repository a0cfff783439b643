"""Other families through the DAG's steps, to a registered version that needs no hub."""

import json
import shutil

import mlflow.pyfunc
from jobs import PAIRS
from weekly import Hospital

from radsum.registry.models import fetch, location
from radsum.registry.registration import register_model
from radsum.registry.store import Store
from radsum.runs.run import finish_run
from radsum.steps.assemble import assemble
from radsum.steps.prepare import prepare
from radsum.steps.pretrain import pretrain
from radsum.steps.search import search
from radsum.steps.sources import summarizer_sources, train_base, train_for_source
from radsum.steps.train_predictor import train_predictor
from radsum.steps.train_reader import train_reader
from radsum.steps.train_router import train_router
from radsum.steps.train_writer import train_writer

SOURCES = ("structured", "narrative")
BRIEF = {f"{name}__epochs": 0.01 for name in ("reader", "writer", "predictor", "router")} | {
    "summarizer__epochs": 0.5,
    "summarizer__further_epochs": 0.5,
    "reader__bundled_share": 0.02,
    "ensemble__decoding": {"beams": 2, "max_tokens": 4},
    "search": {"enabled": True, "trials": 0, "reports": 2}
    | {"beams": [2], "max_tokens": [4], "no_repeat_ngram": [3]},
}


def test_a_decoder_only_summarizer_and_a_t5_writer_are_served_with_no_hub(
    bases, tiny_config, tmp_path, monkeypatch
):
    monkeypatch.setenv("RADSUM_HOME", str(tmp_path / "home"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    llama, t5 = (shutil.copytree(bases[name], tmp_path / name) for name in ("llama", "t5"))
    hospital = Hospital(tmp_path, tiny_config | {"pretrain": {"enabled": True}})
    for style in SOURCES:
        hospital.export(style, 1, 40)
    models = {"summarizer__base_model": str(llama), "writer__base_model": str(t5)}
    run = hospital.start(*SOURCES, **models, **BRIEF)
    dataset = prepare(run)
    assert pretrain(run, dataset) is None
    run = search(run, dataset, None)
    base = train_base(run, dataset, None)
    parts = [train_for_source(run, dataset, each, base) for each in summarizer_sources(dataset)]
    others = train_reader(run, dataset), train_writer(run), train_predictor(run, dataset)
    candidate = assemble(run, dataset, parts, *others, train_router(run, dataset))
    version = register_model(store := Store.open(), candidate)
    finish_run(run, None)

    def weights(folder):
        return sorted(path.name for path in folder.rglob("*.safetensors"))

    assert [weights(fetch(store, part)) for part in parts] == [["adapter_model.safetensors"]] * 3
    bundle = fetch(store, version)
    assert weights(bundle / "summarizers") == ["adapter_model.safetensors"] * 3
    assert weights(bundle / "bases") == ["model.safetensors"]
    assert json.loads((bundle / "writer" / "backend.json").read_text())["name"] == "transformers"
    pins = (bundle.parent / "requirements.txt").read_text().split()
    assert {"torch", "transformers", "peft"} <= {pin.partition("==")[0] for pin in pins}

    shutil.rmtree(llama)
    shutil.rmtree(t5)
    served = mlflow.pyfunc.load_model(location(store, version))
    rows = served.predict([{"findings": PAIRS[0][0], "source": source} for source in SOURCES])
    assert [(row["source"], bool(row["impression"])) for row in rows] == [
        (source, True) for source in SOURCES
    ]
