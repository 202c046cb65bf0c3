import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from jobs.command import InstallationCommand
from modeling.bundles.sites import pools
from modeling.bundles.sites.format import SiteSummary
from modeling.bundles.sites.pooling import Pooling
from modeling.records.estimate import in_words

MOST_EFFECTS_PRINTED = 15


class Command(InstallationCommand):
    help = "Pool the summaries that sites have sent for one model or protocol."
    migrates = False  # it reads only the files

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("summaries", nargs="+", type=Path, metavar="SUMMARY")
        parser.add_argument("--report", type=Path, metavar="FILE", help="write the forest plots as one HTML file")
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        pooled = Pooling([(str(path), SiteSummary.open(path)) for path in options["summaries"]])
        if options["report"]:
            options["report"].write_text(pools.report(pooled), encoding="utf-8")
        self.stdout.write(json.dumps(pooled.as_json(), allow_nan=False) if options["json"] else _as_text(pooled))


def _as_text(pooled: Pooling) -> str:
    lines = [pooled.first.title, pooled.sentence, ""]
    if pooled.auc:
        lines += [f"{name[:43]:<44}AUC {in_words(auc)}" for name, auc in pooled.auc.sites]
        if pooled.auc.i2 is not None:
            lines += [f"{'Heterogeneity':<44}I² {pooled.auc.i2:.0%}, p = {pooled.auc.heterogeneity_p:.3f}", ""]
    for each in pooled.effects[:MOST_EFFECTS_PRINTED]:
        lines.append(f"{each.label[:43]:<44}g {in_words(each.g.estimate)}; I² {each.g.i2:.0%}; q = {each.q:.3f}")
    lines += [f"{name}: {warning}" for name, site in pooled.sites.items() for warning in site.warnings]
    return "\n".join(lines).rstrip()
