"""The `cluster:` section: where Kubeflow is, and what each step's pod gets.

None of it reaches a run's settings, so none of it changes a step's identity.
"""

import re
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from ...schema import Frozen

TrainingStep = Literal[
    "pretrain",
    "search",
    "train_base_summarizer",
    "train_source_summarizer",
    "train_reader",
    "train_writer",
    "train_predictor",
    "train_router",
]
DraftingStep = Literal["evaluate", "promote"]
StepName = Literal[
    "start",
    "prepare",
    "retraining_due",
    "list_sources",
    "choose_hardware",
    TrainingStep,
    "assemble",
    "register",
    DraftingStep,
    "finish",
]
Announcement = Literal["failure", "verdict", "acceptance"]

GPU_RESOURCE = "nvidia.com/gpu"
# The section of the settings that each step trains with.
TRAINED_BY: dict[TrainingStep, str] = {
    "pretrain": "pretrain",
    "search": "summarizer",
    "train_base_summarizer": "summarizer",
    "train_source_summarizer": "summarizer",
    "train_reader": "reader",
    "train_writer": "writer",
    "train_predictor": "predictor",
    "train_router": "router",
}
# Kubeflow's launcher ends at once on SIGTERM, so an evicted step loses all since its checkpoint.
CLUSTER_DEFAULTS = {section: {"checkpoint_minutes": 3} for section in TRAINED_BY.values()}

# How a compiled pipeline passes these settings to its steps.
KUBEFLOW_UI_VARIABLE = "RADSUM_KUBEFLOW_UI"
MLFLOW_UI_VARIABLE = "RADSUM_MLFLOW_UI"
WEBHOOK_VARIABLE = "RADSUM_WEBHOOK_URL"
WEBHOOK_EVENTS_VARIABLE = "RADSUM_WEBHOOK_EVENTS"

_SECRET_NAME = re.compile(r"(PASSWORD|SECRET|TOKEN|_KEY|WEBHOOK_URL)$", re.IGNORECASE)
_PASSWORD_IN_URL = re.compile(r"://[^/\s]*:[^/\s]*@")


def kubeflow_page(ui: str, kind: Literal["runs", "recurringrun"], identifier: str) -> str:
    return f"{ui}/#/{kind}/details/{identifier}"


def _written_as(pattern: str, advice: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(advice)
        return text

    return AfterValidator(check)


def _as_text(value: object) -> object:
    """YAML reads `true` and `1` as other types, and Kubernetes takes only text."""
    return str(value).lower() if isinstance(value, bool | int | float) else value


def _holds_no_secret(env: dict[str, str]) -> dict[str, str]:
    for name, value in env.items():
        if _SECRET_NAME.search(name) or _PASSWORD_IN_URL.search(value):
            raise ValueError(
                f"{name} looks like a secret, and would be stored in the pipeline. "
                "Put it in a Kubernetes Secret and name that under `secrets`"
            )
    return env


Text = Annotated[str, BeforeValidator(_as_text)]
Name = Annotated[
    str,
    _written_as(r"[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?", "use lower-case letters, digits and '-'"),
]
Label = Annotated[
    str, _written_as(r"[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?", "use up to 40 of a-z, 0-9 and '-'")
]
Variable = Annotated[str, _written_as(r"[A-Za-z_][A-Za-z0-9_]*", "not a variable's name")]
Url = Annotated[
    str,
    _written_as(r"https?://[^\s/@?#]+(/[^\s?#]*)?", "write http(s)://HOST[/PATH], no password"),
    AfterValidator(lambda url: url.rstrip("/")),
]
Image = Annotated[str, _written_as(r"\w[\w.:/@-]*", "write REGISTRY/NAME:TAG or NAME@sha256:…")]
Size = Annotated[str, _written_as(r"[1-9]\d*(Mi|Gi|Ti|M|G|T)", "write a size such as 8Gi")]
Cpu = Annotated[Text, _written_as(r"(?=.*[1-9])(\d+m|\d+(\.\d+)?)", "write cores: 4, 0.5 or 500m")]
Folder = Annotated[str, _written_as(r"/.+", "a mount's path starts with /")]


class SecretKey(Frozen):
    """One key of a Kubernetes Secret in the pipeline's namespace."""

    name: Name = Field(description="The name of the Kubernetes Secret.")
    key: Annotated[str, _written_as(r"[\w.-]+", "use letters, digits, '-', '_' and '.'")] = Field(
        description="The key within that Secret."
    )


class Toleration(Frozen):
    key: str | None = None
    operator: Literal["Equal", "Exists"] = "Equal"
    value: Text | None = None
    effect: Literal["NoSchedule", "PreferNoSchedule", "NoExecute"] | None = None

    @model_validator(mode="after")
    def _kubernetes_takes_it(self) -> Self:
        if self.value if self.operator == "Exists" else not self.key:
            raise ValueError("Equal needs a key, and Exists takes no value")
        return self


class Pod(Frozen):
    cpu: Cpu = Field("1", description="CPU cores. Left unset, it depends on the step.")
    memory: Size = Field("4Gi", description="Memory. Left unset, it depends on the step.")
    gpus: int = Field(0, ge=0, description="The number of GPUs.")
    shared_memory: Size | None = Field(
        None, description="The size of /dev/shm. Left unset, it depends on the step."
    )
    retries: int = Field(2, ge=0, description="How often a failed step is tried again.")
    node_selector: dict[str, Text] = Field(
        default_factory=dict, description="Labels that the pod's node must have."
    )
    tolerations: tuple[Toleration, ...] = Field(
        (), description="The node taints that the pod tolerates."
    )
    annotations: dict[str, Text] = Field(
        default_factory=dict, description="Annotations for the pod."
    )
    env: Annotated[dict[Variable, Text], AfterValidator(_holds_no_secret)] = Field(
        default_factory=dict, description="Environment variables, without secrets."
    )
    secrets: dict[Variable, SecretKey] = Field(
        default_factory=dict,
        description="Environment variables that are read from Kubernetes Secrets.",
    )
    volumes: dict[Folder, Name] = Field(
        default_factory=dict,
        description="PersistentVolumeClaims, by the path at which each is mounted.",
    )

    @model_validator(mode="before")
    @classmethod
    def _has_no_account(cls, values: Any) -> Any:
        if isinstance(values, dict) and "service_account" in values:
            raise ValueError(
                "Kubeflow runs all of a run's steps under one account: set "
                "cluster.service_account, and give a step its own credentials by `env` or `secrets`"
            )
        return values

    def under(self, other: "Pod") -> "Pod":
        """What `other` sets wins. Mappings are merged by key."""
        changes = {name: getattr(other, name) for name in other.model_fields_set}
        for name, value in changes.items():
            if isinstance(value, dict):
                changes[name] = getattr(self, name) | value
        return self.model_copy(update=changes)


class Webhook(Frozen):
    secret: SecretKey = Field(description="The Secret that holds the webhook's address.")
    events: tuple[Announcement, ...] = Field(
        get_args(Announcement), description="The events to announce."
    )


class Trainer(Frozen):
    """For `pretrain.nodes` above 1."""

    runtime: Name = Field("torch-distributed", description="The Kubeflow Trainer runtime to use.")
    service_account: Name | None = Field(
        None, description="The account of its pods. By default the run's."
    )


_LIGHT_STEPS = ("start", "retraining_due", "list_sources", "register", "finish")


def _default_size(step: StepName, gpus: int) -> Pod:
    if step not in get_args(TrainingStep):
        return Pod() if step in _LIGHT_STEPS else Pod(cpu="2", memory="8Gi")
    # Each GPU has a process of its own, which builds its batches and copies the checkpoint.
    ranks = max(1, gpus)
    return Pod(cpu=str(3 * ranks), memory=f"{12 * ranks}Gi", shared_memory=f"{2 * ranks}Gi")


def _usable_gpus(step: StepName, gpus: int) -> int:
    if step in get_args(TrainingStep):
        return gpus
    return min(gpus, 1) if step in get_args(DraftingStep) else 0


class ClusterSettings(Frozen):
    endpoint: Url | None = Field(None, description="The address of the Kubeflow Pipelines API.")
    namespace: Name | None = Field(None, description="The namespace in which runs are made.")
    token_file: str | None = Field(None, description="A file with the bearer token for the API.")
    ca_file: str | None = Field(
        None, description="A file with the certificates by which the API is verified."
    )
    kubeflow_ui: Url | None = Field(
        None, description="The address of Kubeflow's UI, for links. By default the endpoint."
    )
    mlflow_ui: Url | None = Field(
        None, description="The address of MLflow's UI, for links. By default MLFLOW_TRACKING_URI."
    )
    name: Label = Field(
        "radsum", description="The name of the pipeline, the experiment and the schedule."
    )
    service_account: Name | None = Field(
        None, description="The Kubernetes account under which the steps run."
    )
    image: Image | None = Field(None, description="The image of the steps.")
    gpu_image: Image | None = Field(
        None, description="The image of the steps that have GPUs. By default `image`."
    )
    image_pull_secrets: tuple[Name, ...] = Field(
        (), description="The Secrets with which the images are pulled."
    )
    webhook: Webhook | None = Field(
        None, description="A webhook that is told how runs end. By default there is none."
    )
    trainer: Trainer = Field(
        Trainer(), description="The TrainJob that is used when pretrain.nodes is above 1."
    )
    defaults: Pod = Field(Pod(), description="What every step's pod gets.")
    training: Pod = Field(
        Pod(), description="What the training steps' pods get, over the defaults."
    )
    steps: dict[StepName, Pod] = Field(
        default_factory=dict,
        description="What single steps' pods get, by step, over both of those.",
    )

    @field_validator("steps")
    @classmethod
    def _no_gpu_stands_idle(cls, steps: dict[StepName, Pod]) -> dict[StepName, Pod]:
        for step, pod in steps.items():
            if (usable := _usable_gpus(step, pod.gpus)) < pod.gpus:
                raise ValueError(f"{step} can use {usable or 'no'} GPU, so lower its `gpus`")
        return steps

    def pod(self, step: StepName) -> Pod:
        given = self.defaults
        if step in get_args(TrainingStep):
            given = given.under(self.training)
        given = given.under(self.steps.get(step, Pod()))
        gpus = _usable_gpus(step, given.gpus)
        return _default_size(step, gpus).under(given).under(Pod(gpus=gpus))
