"""Loopback stand-ins for a webhook and for Kubeflow Pipelines' v2beta1 API."""

import email
import json
import re
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import kfp_server_api
import yaml
from google.protobuf.json_format import ParseDict
from kfp.pipeline_spec import pipeline_spec_pb2

# How Kubeflow Trainer's webhook refuses a job, with status 403.
NO_RUNTIME = (
    'admission webhook "validator.trainjob.trainer.kubeflow.org" denied the request: specified '
    "clusterTrainingRuntime must be created before the TrainJob is created"
)


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes


@contextmanager
def serving(answer):
    """`answer` takes a Request, and gives a status and a body. Yields the address."""

    class Handler(BaseHTTPRequestHandler):
        def handle_any(self):
            url = urlsplit(self.path)
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            query = dict(parse_qsl(url.query))
            status, body = answer(Request(self.command, url.path, query, self.headers, sent))
            content = (body if isinstance(body, str) else json.dumps(body)).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.send_header("Location", "/sign-in")
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_DELETE = handle_any  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class RefusedError(Exception):
    pass


def require(condition, status, message):
    if not condition:
        raise RefusedError(status, {"code": 3, "message": message})


def check_fields(value, model_name):
    """Against the client's models, which are generated from the API's definition."""
    model = getattr(kfp_server_api, model_name, None)
    if allowed := getattr(model, "allowable_values", None):
        require(value in allowed, 400, f"{value} is no {model_name}")
    elif model:
        kinds = {key: model.openapi_types[name] for name, key in model.attribute_map.items()}
        for key, inner in value.items():
            require(key in kinds, 400, f"{model_name} has no field {key}")
            check_fields(inner, kinds[key])


KINDS = {  # The path's word -> the model, its id's field, and its field in a list.
    "experiments": ("V2beta1Experiment", "experiment_id", "experiments"),
    "pipelines": ("V2beta1Pipeline", "pipeline_id", "pipelines"),
    "versions": ("V2beta1PipelineVersion", "pipeline_version_id", "pipeline_versions"),
    "runs": ("V2beta1Run", "run_id", "runs"),
    "recurringruns": ("V2beta1RecurringRun", "recurring_run_id", "recurringRuns"),
}
ROUTE = re.compile(r"/apis/v2beta1/(?:pipelines/([\w-]+)/)?(\w+)(?:/([\w-]+))?(?::(\w+))?")


class Kubeflow:
    """In multi-user mode, with two items a page."""

    def __init__(self, token):
        self.token = token
        self.accounts = {"default-editor", "trainer"}  # Its default, and ALLOWEDSERVICEACCOUNTS.
        self.stored = {kind: [] for kind in KINDS}
        self.requests = []
        self.faults = []  # Each is a method, the end of a path and an answer, and strikes once.
        self.states = ["SUCCEEDED"]  # What the next looks at a run see.
        self.most_enabled = 0

    def __call__(self, request):
        self.requests.append(request)
        for fault in self.faults:
            if request.method == fault[0] and re.search(f"{fault[1]}$", request.path):
                self.faults.remove(fault)
                return fault[2]
        try:
            signed_in = request.headers["Authorization"] == f"Bearer {self.token}"
            require(signed_in, 401, "Unauthenticated")
            return 200, self._route(request)
        except RefusedError as refusal:
            return refusal.args

    def add(self, kind, **fields):
        check_fields(fields, KINDS[kind][0])
        self.stored[kind].append(fields | {KINDS[kind][1]: str(uuid.uuid4())})
        return self.stored[kind][-1]

    def find(self, kind, identifier):
        found = [each for each in self.stored[kind] if each[KINDS[kind][1]] == identifier]
        require(found, 404, f"{identifier} not found")
        return found[0]

    def _route(self, request):
        require(route := ROUTE.fullmatch(request.path), 404, "Not Found")
        pipeline, kind, identifier, action = route.groups()
        match request.method, kind, identifier, action:
            case "POST", "pipelines", "upload_version", None:
                return self._upload(request)
            case "GET", _, None, None:
                return self._list(kind, request.query | {"pipeline_id": pipeline})
            case "POST", _, None, None:
                return self._create(kind, json.loads(request.body))
            case "GET", "runs", _, None:
                return self.find(kind, identifier) | {"state": self.states.pop(0)}
            case "POST", "recurringruns", _, "enable":
                self.find(kind, identifier)["status"] = "ENABLED"
                self._count_enabled()
                return {}
            case "DELETE", "experiments", _, None:
                self.stored[kind].remove(self.find(kind, identifier))
                return {}
            case "DELETE", "recurringruns", _, None:
                self.stored[kind].remove(self.find(kind, identifier))
                for run in self.stored["runs"]:
                    owned = run.get("recurring_run_id") == identifier
                    if owned and request.query.get("propagation_policy") != "ORPHAN":
                        run["state"] = "FAILED"
                return {}
        return require(False, 501, "Method Not Allowed")

    def _list(self, kind, query):
        scope = {key: query.get(key) for key in ("namespace", "experiment_id", "pipeline_id")}
        wanted = {key: value for key, value in scope.items() if value}
        require(wanted, 400, "Namespace cannot be empty in multi-user mode")
        for predicate in json.loads(query.get("filter", "{}")).get("predicates", ()):
            require(predicate["operation"] == "EQUALS", 400, "Invalid filter")
            wanted[predicate["key"]] = predicate["stringValue"]
        found = [each for each in self.stored[kind] if wanted.items() <= each.items()]
        start = int(query.get("page_token", 0))
        page = {KINDS[kind][2]: found[start : start + 2], "total_size": len(found)}
        page["next_page_token"] = str(start + 2) if found[start + 2 :] else ""
        return {key: value for key, value in page.items() if value}

    def _create(self, kind, body):
        require(body.get("display_name"), 400, "The name cannot be empty")
        if kind in ("experiments", "pipelines"):
            require(body.get("namespace"), 400, "Namespace cannot be empty in multi-user mode")
            require(all(not body.items() <= e.items() for e in self.stored[kind]), 409, "Exists")
            return self.add(kind, **body)
        self.find("experiments", body["experiment_id"])
        if not (version := body.get("pipeline_spec")):
            reference = body["pipeline_version_reference"]
            version = self.find("versions", reference["pipeline_version_id"])
        inputs = version["pipeline_spec"]["root"]["inputDefinitions"]["parameters"]
        require(body["runtime_config"]["parameters"].keys() <= inputs.keys(), 400, "No such input")
        body = {"service_account": "default-editor"} | body
        account = body["service_account"]
        require(account in self.accounts, 400, f'service account "{account}" is not allowed')
        if kind == "runs":
            return self.add(kind, **body, state="PENDING")
        require(1 <= body["max_concurrency"] <= 10, 400, "Max concurrency is out of range")
        made = self.add(kind, **body, status=f"{body['mode']}D")
        made["max_concurrency"] = str(made["max_concurrency"])  # As JSON has a 64-bit integer.
        self._count_enabled()
        return made

    def _upload(self, request):
        name, pipeline = request.query["name"], self.find("pipelines", request.query["pipelineid"])
        version = {"display_name": name, "pipeline_id": pipeline["pipeline_id"]}
        require(all(not version.items() <= v.items() for v in self.stored["versions"]), 409, name)
        head = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
        (part,) = email.message_from_bytes(head + request.body).get_payload()
        require(part.get_filename().endswith(".yaml"), 400, "Unexpected pipeline file format")
        spec, platform = yaml.load_all(part.get_payload(decode=True), yaml.CSafeLoader)
        ParseDict(spec, pipeline_spec_pb2.PipelineSpec())
        ParseDict(platform, pipeline_spec_pb2.PlatformSpec())
        return self.add("versions", **version, pipeline_spec=spec)

    def _count_enabled(self):
        names = [
            e["display_name"] for e in self.stored["recurringruns"] if e["status"] == "ENABLED"
        ]
        self.most_enabled = max(self.most_enabled, names.count("radsum"))
