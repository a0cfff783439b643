"""Joins the parts into the one exported model that is scored and served."""

from collections.abc import Sequence

from ..data.dataset import Dataset
from ..data.drafted import weighted
from ..registry.models import fetch
from ..registry.refs import Candidate, ModelRef
from ..runs.parts.sampling import reports_in, split_digests
from ..runs.run import Run, Step, run_step
from ..training.examples.load import bundled_examples
from .sources import summarizer_sources
from .train_router import router_classes
from .train_summarizer import fitted_splits, sources_behind, summarizer_name
from .train_writer import line_pairs


def assemble(
    run: Run,
    dataset: Dataset,
    summarizers: Sequence[ModelRef],
    reader: ModelRef,
    writer: ModelRef,
    predictor: ModelRef,
    router: ModelRef | None,
) -> Candidate:
    settings = run.settings
    by_name = {part.name: part for part in summarizers}
    by_source = {source: by_name[summarizer_name(source)] for source in summarizer_sources(dataset)}
    parts = [*by_source.values(), reader, writer, predictor, *([router] if router else [])]
    # What is learned here has nothing to tune, so it can use the validation reports too.
    learned_from = {
        source: [
            split
            for splits in sources_behind(dataset, source)
            for split in dict.fromkeys(
                [*fitted_splits(splits, settings.summarizer), splits.validation]
            )
        ]
        for source in by_source
    }
    trained_on = [split for source in dataset.sources for split in learned_from[source]]

    def work(step: Step) -> Candidate:
        from ..inference import layout
        from ..inference.read import Reader
        from ..training.export.bundle import write_code, write_source_knowledge
        from ..training.export.models import export_classifier, export_summarizer, export_writer

        bundle = step.scratch / "bundle"
        manifest = layout.Manifest(
            sources=router_classes(dataset),
            use_background=settings.summarizer.use_background,
            settings=settings.ensemble,
        )
        write_code(bundle, manifest)
        for classifier, name, section in (
            (reader, layout.READER_FOLDER, settings.reader),
            (predictor, layout.PREDICTOR_FOLDER, settings.predictor),
            (router, layout.ROUTER_FOLDER, settings.router),
        ):
            if classifier:
                export_classifier(
                    fetch(step.store, classifier), bundle / name, section.input_tokens
                )
        pairs = line_pairs(bundled_examples()[0])
        export_writer(
            fetch(step.store, writer),
            bundle / layout.WRITER_FOLDER,
            pairs,
            settings.writer.input_tokens,
            bundle,
        )
        exported_reader = Reader(bundle / layout.READER_FOLDER)
        for source, part in by_source.items():
            folder = bundle / layout.SUMMARIZERS_FOLDER / source
            export_summarizer(
                fetch(step.store, part),
                folder,
                reports_in(step.workspace, trained_on),
                settings.summarizer.input_tokens,
                bundle,
            )
            reports = list(weighted(reports_in(step.workspace, learned_from[source])))
            write_source_knowledge(folder, reports, exported_reader)
        return step.log_ensemble(bundle, parts=parts, dataset=dataset, trained_on=trained_on)

    return run_step(
        run,
        "assemble",
        settings=settings.ensemble.model_dump(mode="json") | {"control": dict(dataset.control)},
        inputs={part.name: f"{part.version}:{part.digest}" for part in parts}
        | split_digests("train", trained_on),
        code=[__name__, "radsum.inference.model"],  # The bundle carries that code.
        result=Candidate,
        work=work,
    )
