"""`make image-check`: runs the compiled pipeline in the CPU image, and serves from the other.

Each attempt at a step is a container with an empty /tmp. They share MLflow, on PostgreSQL, and S3.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import boto3
import psutil
import pytest
import yaml
from cluster.specs import OUTPUTS, Backend, Spec, StepFailedError
from cluster.standins import serving
from servers import Server, wait_for
from sites import LENIENT, MARKER, RADSUM, marked_reports, write_reports
from tiny import tiny_settings

from radsum.registry.store import Store

ROOT = Path(__file__).parents[2]
IMAGE, SERVING_IMAGE = "localhost/radsum:check", "localhost/radsum:check-serve"
BASE = "localhost/radsum-base"
SECRET_NAMES = ("MLFLOW_TRACKING_PASSWORD", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
os.environ.setdefault("BUILDAH_ISOLATION", "chroot")
os.environ.setdefault("STORAGE_DRIVER", "vfs")


def buildah(*arguments):
    return subprocess.check_output(["buildah", *arguments], text=True).strip()


def make_base():
    """Debian with Python and no compiler, made without an image registry."""
    with tempfile.TemporaryDirectory() as root:
        Path(root).chmod(0o755)
        packages = "--include=python3,python3-venv,ca-certificates"
        subprocess.run(["debootstrap", "--variant=minbase", packages, "bookworm", root], check=True)
        container = buildah("from", "scratch")
        buildah("add", container, root, "/")
        buildah("config", "--env=PATH=/usr/sbin:/usr/bin:/sbin:/bin", container)
        buildah("commit", "--rm", container, BASE)


@contextmanager
def built(image, *target):
    """A container of the image."""
    assert os.environ.get("PIP_FIND_LINKS"), "Set PIP_FIND_LINKS to where torch's +cpu wheel is."
    if f"{BASE}:latest" not in buildah("images", "--format={{.Name}}:{{.Tag}}").split():
        make_base()
    options = [f"--build-arg=BASE={BASE}", f"--file={ROOT}/components/Containerfile"]
    for name in os.environ.keys() & {"PIP_FIND_LINKS", "PIP_INDEX_URL", "PIP_CERT"}:
        value = os.environ[name]
        options += [f"--build-arg={name}={value}"]
        options += [f"--volume={value}:{value}:ro"] if value.startswith("/") else []
    buildah("build", f"--tag={image}", *target, *options, ROOT)
    name = buildah("from", image)
    try:
        yield name
    finally:
        buildah("rm", name)
        buildah("rmi", image)


@pytest.fixture(scope="module")
def container():
    with built(IMAGE) as name:
        yield name


def innermost(process):
    """The command that `buildah run` started, or that command's own child."""
    return psutil.Process(process.pid).children(recursive=True)[-1]


@contextmanager
def stack(folder):
    with subprocess.Popen([sys.executable, ROOT / "mlflow/start.py", folder]) as process:
        try:
            wait_for((folder / "client.env").exists, 300)
            words = shlex.split((folder / "client.env").read_text())
            variables = dict(word.split("=", 1) for word in words if word != "export")
            # The pods sign in with one account, and must not get the others' passwords.
            others = {name for name in variables if name.endswith("_PASSWORD")} - {*SECRET_NAMES}
            yield {name: value for name, value in variables.items() if name not in others}
        finally:
            process.terminate()


class Cluster:
    def __init__(self, container, folder, variables, webhook):
        self.container, self.folder, self.logs, self.victim = container, folder, [], None
        self.secrets = {("site", name): variables[name] for name in SECRET_NAMES}
        self.secrets["chat", "url"] = f"{webhook}/zqxhook"
        pod = {
            "cpu": 1,
            "retries": 1,
            "env": {name: value for name, value in variables.items() if name not in SECRET_NAMES}
            | {"AWS_EC2_METADATA_DISABLED": "true", "HF_HUB_OFFLINE": "1"},
            "secrets": {name: {"name": "site", "key": name} for name in SECRET_NAMES},
            "volumes": {str(folder / "models"): "models"},
        }
        config = tiny_settings(folder / "models")
        subprocess.run(["chmod", "-R", "a+rX", folder / "models"], check=True)
        config["pretrain"] = config["pretrain"] | {"processes": 2}  # DeepSpeed, with no compiler.
        config["summarizer"]["checkpoint_minutes"] = 0.005
        self.config = config | {
            "data": {"sources": {s: f"s3://reports/{s}/" for s in ("structured", "narrative")}},
            "promotion": LENIENT,
            "cluster": {
                "defaults": pod,
                "webhook": {"secret": {"name": "chat", "key": "url"}},
                # Claimed and never given, so these train on the CPU too.
                "steps": {step: {"gpus": 1} for step in ("search", "train_source_summarizer")},
            },
        }

    def compile(self, *options):
        config, output = self.folder / "config.yaml", self.folder / "pipeline.yaml"
        config.write_text(yaml.safe_dump(json.loads(json.dumps(self.config))))
        command = [RADSUM, "cluster", "compile", config, "--image", IMAGE, "--output", output]
        subprocess.run([*command, *options], check=True)
        self.spec = Spec(output)
        assert not any(secret in self.spec.text for secret in self.secrets.values())

    def run(self):
        backend = Backend(self.spec, self.pod)
        backend.run()
        self.claims = backend.claims
        return backend.outputs

    def start(self, step, command, container=None, **options):
        disk = Path(tempfile.mkdtemp(dir=self.folder))
        for path in (disk, disk / Path(OUTPUTS).name):
            path.mkdir(exist_ok=True)
            path.chmod(0o777)
        env = self.spec.env(step) | {n: self.secrets[r] for n, r in self.spec.secrets(step).items()}
        mounts = [f"{disk}:/tmp", f"{disk}:/var/tmp"]
        mounts += [
            "{0}:{0}:ro".format(each["mountPath"]) for each in self.spec.pod(step)["pvcMount"]
        ]
        flags = [f"--env={name}={value}" for name, value in env.items()]
        flags += [f"--volume={mount}" for mount in mounts]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True} | options
        run = ["buildah", "run", *flags, container or self.container]
        return disk, subprocess.Popen([*run, *command], **pipes)

    def pod(self, step, command, attempt):
        disk, process = self.start(step, command, stderr=subprocess.STDOUT)
        with process:
            if (step, attempt) == (self.victim, 0):
                wait_for(lambda: Store.open().workspace.list("checkpoints/"), 300)
                innermost(process).kill()
            self.logs.append(f"== {step}, attempt {attempt + 1}\n{process.stdout.read()}")
        print(self.logs[-1])
        return None if process.returncode else disk / Path(OUTPUTS).name

    def deliver(self, key, reports):
        path = write_reports(self.folder / "delivery.jsonl", reports)
        boto3.Session().client("s3").upload_file(str(path), "reports", key)


@pytest.fixture(scope="module")
def cluster(container):
    posts = []
    with (
        tempfile.TemporaryDirectory(dir="/var/lib") as name,  # Outside the pods' own /tmp.
        pytest.MonkeyPatch.context() as patch,
        serving(lambda request: (200, posts.append(json.loads(request.body)))) as webhook,
    ):
        (folder := Path(name)).chmod(0o755)
        with stack(folder / "stack") as variables:
            for key, value in variables.items():
                patch.setenv(key, value)
            boto3.Session().client("s3").create_bucket(Bucket="reports")
            made = Cluster(container, folder, variables, webhook)
            made.posts = posts
            made.compile("--set=data.retrain.on_new_reports=1000")
            yield made


def status(post):
    return Store.open().client.get_run(post["mlflow_run"]).info.status


def test_the_image_is_not_root_and_can_neither_install_nor_compile(cluster):
    script = """
        test "$(id -u)" = 65534 && ! command -v cc gcc c++ && test ! -w /opt/radsum/lib &&
        python3 -c 'import torch; assert torch.version.cuda is None' &&
        radsum data check /opt/radsum/samples/synthetic-narrative.jsonl
    """
    with cluster.start("start", ["sh", "-c", script])[1] as process:
        print(process.stdout.read())
    assert process.returncode == 0


def test_a_run_without_reports_fails_in_mlflow_and_is_announced(cluster):
    with pytest.raises(StepFailedError, match="prepare"):
        cluster.run()
    (post,) = cluster.posts
    assert (post["event"], status(post)) == ("failure", "FAILED")
    assert "there are no files of reports here" in post["text"]


def test_the_dag_promotes_a_model_though_a_pod_is_killed(cluster):
    cluster.deliver("structured/1.jsonl", marked_reports("structured", 160))
    cluster.deliver("narrative/1.jsonl", marked_reports("narrative", 120))
    cluster.victim = "train-base-summarizer"
    outputs = cluster.run()
    (resumed,) = (log for log in cluster.logs if log.startswith(f"== {cluster.victim}, attempt 2"))
    assert "Resuming at step" in resumed
    gpus = [cluster.claims[step]["gpus"] for step in ("search", "train-source-summarizer")]
    assert gpus == ["0", "1"]
    post = cluster.posts[-1]
    assert (post["decision"], status(post)) == ("promoted", "FINISHED")
    assert outputs["start"]["mlflow_page"] == post["mlflow_url"]
    assert IMAGE in subprocess.check_output([RADSUM, "lineage", "1", "--json"], text=True)


def test_the_image_drafts_with_the_champion(cluster):
    command = ["radsum", "summarize", "s3://reports/narrative/"]
    with cluster.start("start", command)[1] as process:
        rows = list(map(json.loads, process.stdout))
    assert (len(rows), {row["model_version"] for row in rows}) == (120, {1})


def test_the_same_pipeline_reads_the_next_weeks_reports(cluster):
    cluster.deliver("narrative/2.jsonl", marked_reports("narrative", 30, seed=1))
    outputs = cluster.run()
    assert "promote" not in outputs
    run = Store.open().client.get_run(json.loads(outputs["start"]["Output"])["id"])
    assert run.info.status == "FINISHED"
    assert "New reports since the champion: 30" in run.data.tags["radsum.result"]


def test_the_serving_image_serves_the_champion_without_the_training_libraries(cluster):
    script = """
        for name in torch deepspeed kfp transformers great_expectations; do
            ! python3 -c "import $name" 2> /dev/null || exit 1
        done
        test "$(id -u)" = 65534 && exec radsum serve --port=0 --record
    """
    log = cluster.folder / "serve.log"
    with built(SERVING_IMAGE, "--target=serve") as name, log.open("w") as file:
        _, process = cluster.start("start", ["sh", "-c", script], name, stdout=file, stderr=file)
        try:
            wait_for(lambda: "The champion is" in log.read_text() or process.poll(), 300)
            assert process.poll() is None, log.read_text()
            server = Server(log.read_text().partition("Serving at ")[2].split()[0])
            wait_for(lambda: server.get("/ready").ok)
            report = {"id": "a", "findings": f"Large right pneumothorax. Discussed with {MARKER}."}
            (draft,) = server.post("/summarize", {"reports": [report]}).json()["results"]
            assert draft["model_version"] == 1
            assert "pneumothorax" in draft["impression"].lower()
            for page in ("/", "/versions/1", "/versions/1/lineage", "/versions/1/evaluation"):
                assert server.get(page).status_code == 200, page
        finally:
            if process.poll() is None:
                innermost(process).terminate()
            process.wait(60)
    cluster.logs.append(log.read_text())
    assert Store.open().workspace.list("drafts/")


def test_no_log_or_announcement_holds_patient_text_or_a_secret(cluster):
    shown = "".join(cluster.logs) + json.dumps(cluster.posts)
    assert "promote: done" in shown
    assert not any(text in shown for text in (MARKER, *cluster.secrets.values()))
