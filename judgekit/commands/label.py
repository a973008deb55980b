"""`judgekit label`."""

from contextlib import suppress
from pathlib import Path

from judgekit.core.errors import InputError
from judgekit.core.terminal import tell
from judgekit.labelling.rater import open_sitting
from judgekit.labelling.server import LabelServer
from judgekit.labelling.sheet import read_sheet, write_sheet
from judgekit.options.label import LabelOptions


def label(options: LabelOptions) -> None:
    if options.to_sheet and options.from_sheet:
        raise InputError("Give --to-sheet or --from-sheet, not both.")
    sitting = open_sitting(options)
    if options.to_sheet:
        write_sheet(sitting, Path(options.to_sheet))
        tell(f"Wrote {len(sitting.questions):,} answers to {options.to_sheet}.")
        tell("Fill in its label column, then run this again with --from-sheet for --to-sheet.")
        return
    if options.from_sheet:
        read_sheet(sitting, Path(options.from_sheet), options.encoding, replace=bool(options.rater))
    else:
        with LabelServer(sitting, options.port) as server, suppress(KeyboardInterrupt):
            tell(f"{sitting.rater} has {sitting.remaining():,} answers to label. Open:")
            print(server.url, flush=True)
            tell("Each label is saved at once. Ctrl-C stops; the same command carries on.")
            server.serve_forever()
    tell(f"{sitting.rater} has {len(sitting.verdicts):,} labels in {sitting.path}.")
    if sitting.verdicts:
        metric = " --metric judge" if sitting.judged else ""
        tell(f"Next: judgekit agree {options.run}{metric} --target human")
