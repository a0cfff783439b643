from .base import component


@component
def assemble(
    run: str,
    dataset: str,
    summarizers: list[str],
    reader: str,
    writer: str,
    predictor: str,
    router: str,
) -> str:
    """Export the parts as one model: the one that is scored is the one that is served."""
    from radsum.components.wire import call
    from radsum.steps.assemble import assemble

    return call(
        assemble,
        run=run,
        dataset=dataset,
        summarizers=f"[{','.join(summarizers)}]",
        reader=reader,
        writer=writer,
        predictor=predictor,
        router=router,
    )
