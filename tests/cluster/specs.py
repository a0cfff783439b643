"""Reads a compiled pipeline, and runs it as Kubeflow's backend would."""

import json
import re
import uuid
from graphlib import TopologicalSorter
from pathlib import Path

import yaml

OUTPUTS = "/tmp/kfp_outputs"


class Spec:
    def __init__(self, path):
        self.text = Path(path).read_text()
        self.pipeline, *self.platform = yaml.load_all(self.text, yaml.CSafeLoader)
        graphs = (self.pipeline["root"], *self.pipeline["components"].values())
        self.tasks = {n: t for g in graphs for n, t in g.get("dag", {}).get("tasks", {}).items()}

    def container(self, step):
        return self.pipeline["deploymentSpec"]["executors"][self._label(step)]["container"]

    def pod(self, step):
        executors = self.platform[0]["platforms"]["kubernetes"]["deploymentSpec"]["executors"]
        return executors[self._label(step)]

    def env(self, step):
        return {each["name"]: each["value"] for each in self.container(step)["env"]}

    def secrets(self, step):
        return {
            pair["envVar"]: (secret["secretName"], pair["secretKey"])
            for secret in self.pod(step)["secretAsEnv"]
            for pair in secret["keyToEnv"]
        }

    def retries(self, step):
        return self.tasks[step.replace("_", "-")].get("retryPolicy")

    def _label(self, step):
        return f"exec-{step.replace('_', '-')}"


class StepFailedError(Exception):
    pass


class Backend:
    """One task at a time. `pod(step, command, attempt)` gives the folder that was the pod's
    OUTPUTS, or None if the command failed."""

    def __init__(self, spec, pod):
        self.spec, self.pod = spec, pod
        self.run_id = str(uuid.uuid4())
        self.outputs = {}
        self.claims = {}  # The hardware of each step's last pod.

    def run(self):
        root = self.spec.pipeline["root"]
        parameters = root["inputDefinitions"]["parameters"]
        self._dag(root["dag"], {name: each["defaultValue"] for name, each in parameters.items()})

    def _dag(self, dag, inputs):
        made, failure = {}, None
        order = {name: task.get("dependentTasks", ()) for name, task in dag["tasks"].items()}
        for name in TopologicalSorter(order).static_order():
            task = dag["tasks"][name]
            if failure and "strategy" not in task.get("triggerPolicy", {}):
                continue
            given = task.get("inputs", {}).get("parameters", {})
            values = {key: self._value(each, inputs, made, failure) for key, each in given.items()}
            try:
                made[name] = self._task(name, task, values)
            except StepFailedError as error:
                failure = error
        if failure:
            raise failure
        chosen = dag.get("outputs", {}).get("parameters", {})
        sources = {key: each["valueFromParameter"] for key, each in chosen.items()}
        return {
            key: made[each["producerSubtask"]][each["outputParameterKey"]]
            for key, each in sources.items()
        }

    def _value(self, parameter, inputs, made, failure):
        match parameter:
            case {"componentInputParameter": name}:
                return inputs[name]
            case {"taskOutputParameter": {"producerTask": task, "outputParameterKey": key}}:
                return made[task][key]
            case {"runtimeValue": {"constant": "{{$.pipeline_job_uuid}}"}}:
                return self.run_id
            case {"runtimeValue": {"constant": constant}}:
                return constant
            case {"taskFinalStatus": _}:
                return {"state": "FAILED" if failure else "COMPLETE"}
        raise NotImplementedError(parameter)

    def _task(self, name, task, inputs):
        component = self.spec.pipeline["components"][task["componentRef"]["name"]]
        if condition := task.get("triggerPolicy", {}).get("condition"):
            (key,) = re.fullmatch(r"inputs.parameter_values\['(.+)'\] == true", condition).groups()
            if not inputs[key]:
                return {}
        if loop := task.get("parameterIterator"):
            items = inputs[loop["items"]["inputParameter"]]
            ends = [self._dag(component["dag"], inputs | {loop["itemInput"]: i}) for i in items]
            return {key: [end[key] for end in ends] for key in ends[0]}
        if "dag" in component:
            return self._dag(component["dag"], inputs)
        self.claims[name] = self._claim(name, inputs)
        self.outputs[name] = self._container(name, task, component, inputs)
        return self.outputs[name]

    def _claim(self, step, inputs):
        """As the driver resolves it: a quantity is a string, or names an input that is one."""

        def quantity(text):
            named = re.fullmatch(r"{{\$.inputs.parameters\['(.+)'\]}}", text)
            value = inputs[named[1]] if named else text
            assert isinstance(value, str)
            return value

        def output(parameter):
            return self._value(parameter, inputs, self.outputs, None)

        resources, pod = self.spec.container(step)["resources"], self.spec.pod(step)
        selector, tolerations = pod.get("nodeSelector", {}), pod.get("tolerations", [])
        if "nodeSelectorJson" in selector:
            selector = {"labels": output(selector["nodeSelectorJson"])}
            tolerations = output(tolerations[0]["tolerationJson"])
        return {
            "gpus": quantity(resources.get("accelerator", {}).get("resourceCount", "0")),
            "cpu": quantity(resources["resourceCpuRequest"]),
            "memory": quantity(resources["resourceMemoryLimit"]),
            "node_selector": selector.get("labels", {}),
            "tolerations": tolerations,
        }

    def _container(self, step, task, component, inputs):
        names = component.get("outputDefinitions", {}).get("parameters", {})
        outputs = {
            "parameters": {name: {"outputFile": f"{OUTPUTS}/{name}"} for name in names},
            "outputFile": f"{OUTPUTS}/output.json",
        }
        given = json.dumps({"inputs": {"parameterValues": inputs}, "outputs": outputs})
        container = self.spec.container(step)
        command = container["command"] + [given if a == "{{$}}" else a for a in container["args"]]
        for attempt in range(1 + int(task.get("retryPolicy", {}).get("maxRetryCount", 0))):
            if folder := self.pod(step, command, attempt):
                values = json.loads((folder / "output.json").read_text()).get("parameterValues", {})
                return {n: values[n] if n in values else (folder / n).read_text() for n in names}
        raise StepFailedError(step)
