"""A team that retrains week by week: the DAG's steps in order, in this process."""

from sites import TINY_CASES, write_reports

from radsum.data.sample.reports import sample_reports
from radsum.runs.config.layers import Layer, build_settings, override_layer
from radsum.runs.run import finish_run, start_run
from radsum.steps.assemble import assemble
from radsum.steps.evaluate import evaluate
from radsum.steps.prepare import prepare
from radsum.steps.promote import promote
from radsum.steps.register import register
from radsum.steps.sources import summarizer_sources, train_base, train_for_source
from radsum.steps.train_predictor import train_predictor
from radsum.steps.train_reader import train_reader
from radsum.steps.train_router import train_router
from radsum.steps.train_writer import train_writer


class Hospital:
    """Each source is a folder of weekly exports. The gate has its default margins."""

    def __init__(self, folder, tiny_config):
        self.folder = folder
        # With fewer steps it learns only the normal line, and the gate says so.
        summarizer = tiny_config["summarizer"] | {
            "batch_size": 8,
            "epochs": 20,
            "further_epochs": 16,
        }
        scoring = tiny_config["evaluation"] | {"cross_reports": 0, "resamples": 100}
        changes = {"summarizer": summarizer, "evaluation": scoring, "promotion": TINY_CASES}
        self.config = tiny_config | changes

    def export(self, style, week, reports):
        """`reports` are the week's, or how many to make up."""
        if isinstance(reports, int):
            reports = sample_reports(style, reports, seed=week)
        (self.folder / style).mkdir(parents=True, exist_ok=True)
        return write_reports(self.folder / style / f"week{week:02}.jsonl", reports)

    def start(self, *sources, **settings):
        return start_run(self.settings(*sources, **settings))

    def settings(self, *sources, **settings):
        """A setting's name has __ for each dot."""
        data = {"sources": {name: str(self.folder / name) for name in sources}, "test_share": 0.2}
        layers = [Layer("tiny", self.config | {"data": data})]
        layers += [override_layer(key.replace("__", "."), v) for key, v in settings.items()]
        return build_settings(layers)

    def retrain(self, *sources, **settings):
        run = self.start(*sources, **settings)
        try:
            dataset = prepare(run)
            base = train_base(run, dataset, None)
            candidate = assemble(
                run,
                dataset,
                [train_for_source(run, dataset, s, base) for s in summarizer_sources(dataset)],
                train_reader(run, dataset),
                train_writer(run),
                train_predictor(run, dataset),
                train_router(run, dataset),
            )
            evaluation = evaluate(run, dataset, candidate)
            return promote(run, dataset, register(run, candidate, evaluation), evaluation)
        finally:
            finish_run(run, None)
