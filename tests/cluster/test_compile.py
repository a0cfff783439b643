import json
from inspect import signature
from pathlib import Path

import pytest
from cluster.specs import Backend, Spec
from google.protobuf.json_format import ParseDict
from kfp import components, dsl
from kfp.compiler import Compiler
from kfp.kubernetes.kubernetes_executor_config_pb2 import KubernetesExecutorConfig
from kfp.pipeline_spec.pipeline_spec_pb2 import PipelineSpec
from kubeflow_trainer_api.models import TrainerV1alpha1TrainJobSpec

from radsum.components.preview import step_function
from radsum.pipelines.dag import build_pipeline
from radsum.pipelines.kubeflow.compile import STEPS as COMPONENTS
from radsum.runs.config.cluster import CLUSTER_DEFAULTS, TRAINED_BY
from radsum.runs.config.layers import Layer, build_settings, config_layer, override_layer

STEPS = [step for step in COMPONENTS if step != "choose_hardware"]
CONFIG = """
data: {sources: {main: "s3://reports/main/"}, corpus: [/mnt/notes/all.txt]}
cluster:
  image: radsum:cpu
  gpu_image: radsum:cuda
  image_pull_secrets: [puller]
  service_account: trainer
  kubeflow_ui: https://kubeflow.test/pipeline/
  webhook: {secret: {name: chat, key: url}, events: [failure]}
  defaults:
    env: {MLFLOW_TRACKING_URI: "http://mlflow.test", RADSUM_WORKSPACE: "s3://workspace"}
    secrets: {MLFLOW_TRACKING_PASSWORD: {name: mlflow-train, key: password}}
    volumes: {/mnt/notes: notes}
    annotations: {example.test/keep: true}
  training:
    gpus: 1
    node_selector: {pool: gpu}
    tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
  steps:
    pretrain: {gpus: 4, cpu: 30, memory: 100Gi, shared_memory: 8Gi, retries: 5}
    prepare: {cpu: 500m, retries: 0}
    promote: {secrets: {MLFLOW_TRACKING_PASSWORD: {name: mlflow-promote, key: password}}}
"""


@pytest.fixture
def compiled(cluster):
    def run(*options):
        Path("config.yaml").write_text(CONFIG)
        done = cluster("compile", "config.yaml", "--output", "out.yaml", *options)
        assert "Warning" not in done.stderr
        return Spec("out.yaml")

    return run


def test_an_image_alone_compiles_the_dag_that_runs_locally(cluster):
    done = cluster("compile", "--image", "radsum:1", "--output", "out.yaml")
    assert "set MLFLOW_TRACKING_URI" in done.stderr
    Compiler().compile(build_pipeline(), "local.yaml")
    spec, local = Spec("out.yaml"), Spec("local.yaml")
    for task in spec.tasks.values():
        task.pop("retryPolicy", None)
    assert spec.tasks == local.tasks
    assert len(spec.pipeline["deploymentSpec"]["executors"]) == len(STEPS)
    for step in STEPS:
        assert spec.container(step)["command"] == local.container(step)["command"]
        assert spec.container(step)["image"] == spec.env(step)["RADSUM_IMAGE"] == "radsum:1"
    assert "://" not in json.dumps([spec.env(step) for step in STEPS])
    assert {path.name for path in Path().iterdir()} == {"out.yaml", "local.yaml"}


def claims(spec, folder, busy):
    """The hardware of each step's pod in a run in which only the steps in `busy` have work."""

    def pod(step, command, attempt):
        given = json.loads(command[command.index("--executor_input") + 1])
        inputs = given["inputs"]["parameterValues"]
        outputs = dict.fromkeys(given["outputs"]["parameters"], "{}")
        if step.startswith("choose-hardware"):
            outputs = inputs["busy" if inputs["step"] in busy else "idle"]
        elif step in ("retraining-due", "list-sources"):
            outputs = {"Output": step == "retraining-due" or ['"main"']}
        (folder / "output.json").write_text(json.dumps({"parameterValues": outputs}))
        return folder

    backend = Backend(spec, pod)
    backend.run()
    return {step.replace("-", "_"): claim for step, claim in backend.claims.items()}


def test_each_step_gets_its_resources(compiled, tmp_path):
    spec = compiled("--set=cluster.steps.train_writer.gpus=8")
    ParseDict(spec.pipeline, PipelineSpec())
    sizes = {}
    for step, claim in claims(spec, tmp_path, busy=STEPS).items():
        ParseDict(spec.pod(step), KubernetesExecutorConfig())
        assert spec.pod(step)["securityContext"] == {"runAsNonRoot": True}
        assert spec.pod(step)["imagePullSecret"][0]["secretName"] == "puller"
        assert spec.pod(step)["podMetadata"]["annotations"] == {"example.test/keep": "true"}
        assert spec.pod(step)["pvcMount"][0]["mountPath"] == "/mnt/notes"
        on_gpus = claim["gpus"] != "0"
        assert spec.container(step)["image"] == ("radsum:cuda" if on_gpus else "radsum:cpu")
        assert claim["node_selector"] == ({"pool": "gpu"} if on_gpus else {})
        toleration = {"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"}
        assert claim["tolerations"] == [toleration] * on_gpus
        shared = [each["sizeLimit"] for each in spec.pod(step).get("emptyDirMounts", ())]
        threads = spec.env(step)["OMP_NUM_THREADS"]
        sizes[step] = (claim["gpus"], claim["cpu"], threads, claim["memory"], *shared)
    assert sizes["pretrain"] == ("4", "30", "30", "100Gi", "8Gi")
    assert sizes["train_source_summarizer"] == ("1", "3", "3", "12Gi", "2Gi")
    assert sizes["train_writer"] == ("8", "24", "24", "96Gi", "16Gi")
    assert sizes["prepare"] == ("0", "500m", "1", "8Gi")
    assert sizes["evaluate"] == sizes["promote"] == ("0", "2", "2", "8Gi")
    assert sizes["finish"] == ("0", "1", "1", "4Gi")
    (memory,) = spec.pod("pretrain")["emptyDirMounts"]
    assert {"mountPath": "/dev/shm", "medium": "Memory"}.items() < memory.items()


def test_only_steps_that_can_use_a_gpu_and_have_work_claim_one(compiled, tmp_path):
    spec = compiled("--set=cluster.defaults.gpus=2")
    busy = {"train_source_summarizer", "train_reader", "evaluate"}
    claimed = claims(spec, tmp_path, busy)
    gpus = {step: claim["gpus"] for step, claim in claimed.items() if claim["gpus"] != "0"}
    assert gpus == dict.fromkeys([*busy, "promote"], "1")
    idle = {"gpus": "0", "cpu": "2", "memory": "8Gi", "node_selector": {}, "tolerations": []}
    assert claimed["pretrain"] == claimed["choose_hardware_for_pretrain"] == idle
    assert spec.secrets("choose_hardware_for_pretrain") == spec.secrets("pretrain")

    for step in (*TRAINED_BY, "evaluate"):
        given = spec.tasks[f"choose-hardware-for-{step}".replace("_", "-")]["inputs"]["parameters"]
        taken = signature(step_function(step)).parameters
        assert given.keys() - {"step", "busy", "idle"} == taken.keys()


@pytest.mark.parametrize(
    ("sets", "message"),
    [
        (
            ["pretrain.nodes=4", "cluster.steps.pretrain.gpus=8", "pretrain.batch_size=16"],
            "pretrain.batch_size is 16, too few for the 32 processes of pretrain",
        ),
        (
            ["cluster.training.gpus=8", "router.batch_size=4"],
            "the 8 processes of train_router",
        ),
        (["writer.processes=2"], "writer.processes is 2, but train_writer has 1 GPU"),
    ],
)
def test_a_training_that_could_not_start_is_refused(cluster, sets, message):
    Path("config.yaml").write_text(CONFIG)
    options = (f"--set={each}" for each in sets)
    assert message in cluster("compile", "config.yaml", "-o", "out.yaml", *options, code=2).stderr


def test_the_default_batch_size_suits_any_number_of_gpus(compiled):
    spec = compiled("--set=pretrain.nodes=4", "--set=cluster.steps.pretrain.gpus=8")
    assert json.loads(spec.env("pretrain")["RADSUM_TRAINJOB"])["trainer"]["numProcPerNode"] == 8


def test_a_cluster_saves_checkpoints_often_unless_told_otherwise(compiled):
    root = compiled("--set=pretrain.checkpoint_minutes=10").pipeline["root"]
    settings = json.loads(root["inputDefinitions"]["parameters"]["settings"]["defaultValue"])
    minutes = {
        name: section["checkpoint_minutes"]
        for name, section in settings.items()
        if isinstance(section, dict) and "checkpoint_minutes" in section
    }
    assert minutes == dict.fromkeys(minutes, 3) | {"pretrain": 10}


def test_a_step_is_retried_however_long_it_ran_and_however_it_ended(compiled):
    spec = compiled()
    policies = {step: spec.retries(step) for step in STEPS}
    assert policies.pop("prepare") is None
    for step, policy in policies.items():
        assert policy["maxRetryCount"] == (5 if step == "pretrain" else 2)
        assert policy["policy"] == "POLICY_ALWAYS"
        assert policy["backoffMaxDuration"] == f"{90 * 86400}s"


def test_secrets_are_references_and_go_only_where_they_are_needed(compiled, monkeypatch):
    for name in ("MLFLOW_TRACKING_PASSWORD", "AWS_SECRET_ACCESS_KEY", "RADSUM_KUBEFLOW_TOKEN"):
        monkeypatch.setenv(name, "zqxsecret")
    spec = compiled()
    assert "zqxsecret" not in spec.text
    train = {"MLFLOW_TRACKING_PASSWORD": ("mlflow-train", "password")}
    assert {step: spec.secrets(step) for step in STEPS} == dict.fromkeys(STEPS, train) | {
        "promote": {"MLFLOW_TRACKING_PASSWORD": ("mlflow-promote", "password")},
        "finish": train | {"RADSUM_WEBHOOK_URL": ("chat", "url")},
    }
    assert spec.env("finish")["RADSUM_WEBHOOK_EVENTS"] == "failure"
    assert spec.env("start")["RADSUM_KUBEFLOW_UI"] == "https://kubeflow.test/pipeline"
    assert spec.env("start")["RADSUM_MLFLOW_UI"] == "http://mlflow.test"


def test_where_a_run_happens_is_no_part_of_what_it_learns(compiled):
    parameters = compiled().pipeline["root"]["inputDefinitions"]["parameters"]
    layer = config_layer(Path("config.yaml"))
    without = build_settings(
        [Layer("", CLUSTER_DEFAULTS), override_layer("data", layer.values["data"])]
    )
    assert json.loads(parameters["settings"]["defaultValue"]) == without.model_dump(mode="json")
    spread = build_settings([layer, override_layer("pretrain.nodes", 4)])
    assert spread.pretrain.learning() == without.pretrain.learning()


def test_several_nodes_move_pretrainings_hardware_into_a_trainjob(compiled):
    spec = compiled("--set", "pretrain.nodes=2")
    assert "accelerator" not in spec.container("pretrain")["resources"]
    assert "nodeSelector" not in spec.pod("pretrain")
    assert spec.retries("pretrain")["maxRetryCount"] == 5
    assert spec.env("pretrain")["RADSUM_IMAGE"] == "radsum:cuda"  # Where the model is trained.
    job = json.loads(spec.env("pretrain")["RADSUM_TRAINJOB"])
    # Trainer's own models drop a field that they don't know.
    known = TrainerV1alpha1TrainJobSpec.from_dict(job).to_dict()
    assert json.loads(json.dumps(known, default=lambda quantity: quantity.to_dict())) == job
    trainer = job["trainer"]
    assert (trainer["image"], trainer["numProcPerNode"]) == ("radsum:cuda", 4)
    limits = {"cpu": "30", "memory": "100Gi", "nvidia.com/gpu": "4"}
    assert trainer["resourcesPerNode"]["limits"] == limits
    reference = {"secretKeyRef": {"name": "mlflow-train", "key": "password"}}
    assert {"name": "MLFLOW_TRACKING_PASSWORD", "valueFrom": reference} in trainer["env"]
    (node,) = job["runtimePatches"][0]["trainingRuntimeSpec"]["template"]["spec"]["replicatedJobs"]
    pod = node["template"]["spec"]["template"]["spec"]
    assert (pod["serviceAccountName"], pod["nodeSelector"]) == ("trainer", {"pool": "gpu"})
    assert pod["volumes"][1]["emptyDir"] == {"medium": "Memory", "sizeLimit": "8Gi"}


def test_each_component_compiles_alone_and_loads_into_another_pipeline(cluster):
    loaded = {}
    for step in COMPONENTS:
        cluster("compile", "--image", "radsum:1", "--component", step, "-o", f"{step}.yaml")
        loaded[step] = components.load_component_from_file(f"{step}.yaml")

    @dsl.pipeline
    def theirs(settings: str):
        identifier = dsl.PIPELINE_JOB_ID_PLACEHOLDER
        with dsl.ExitHandler(loaded["finish"](kubeflow_run=identifier)):
            run = loaded["start"](settings=settings, kubeflow_run=identifier).outputs["Output"]
            loaded["train_router"](run=run, dataset=loaded["prepare"](run=run).output)

    Compiler().compile(theirs, "theirs.yaml")
    spec = Spec("theirs.yaml")
    assert spec.container("train_router")["image"] == "radsum:1"


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("defaults.env.MLFLOW_TRACKING_PASSWORD=zqxsecret", "looks like a secret"),
        ("defaults.env.DATABASE=postgresql://me:zqxsecret@db/x", "looks like a secret"),
        ("defaults.secrets.HF_TOKEN=zqxsecret", "secrets.HF_TOKEN: Input should be"),
        ("webhook=https://chat.test/zqxsecret", "cluster.webhook: Input should be"),
        ("endpoint=https://me:zqxsecret@kubeflow.test", "no password"),
        ("steps.pretrain.gpu=1", "Did you mean cluster.steps.pretrain.gpus?"),
        ("steps.train.gpus=1", "'train_base_summarizer'"),
        ("steps.promote.service_account=promoter", "one account"),
        ("steps.assemble.gpus=1", "assemble can use no GPU"),
        ("steps.evaluate.gpus=2", "evaluate can use 1 GPU"),
        ("training.memory=8GB", "such as 8Gi"),
        ("training.cpu=0", "write cores"),
        ("training.tolerations=[{value: x}]", "Equal needs a key"),
    ],
)
def test_a_bad_setting_is_refused_without_showing_its_value(cluster, setting, message):
    error = cluster("compile", "--image=a", "-o", "out.yaml", f"--set=cluster.{setting}", code=2)
    assert message in error.stderr
    assert "zqxsecret" not in error.stderr
    assert not Path("out.yaml").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "out.yaml"], "--image or cluster.image"),
        (["--image=a", "-o", "out.yaml", "--component=train"], "There are: start, prepare"),
        (["--image=a", "-o", "absent/out.yaml", "--component=start"], "No such file"),
    ],
)
def test_a_bad_command_is_explained(cluster, options, message):
    assert message in cluster("compile", *options, code=2).stderr
