"""Run a protocol on labelled messages, and write its results to a folder."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from junco.errors import JuncoError
from junco.evaluation.splits import Rows, stratified_folds
from junco.lab.applying import NewMessages
from junco.lab.files import APPLIED, OUTPUTS, write_results
from junco.lab.fits import Fit, Split, describe
from junco.lab.folder import work_folder
from junco.lab.protocol import Protocol, Run
from junco.lab.results import summarise
from junco.lab.runner import SILENT, Display, run_jobs
from junco.methods.base import VALIDATION_FOLDS, Messages, Method
from junco.methods.catalogue import make
from junco.methods.endpoint import embeddings_url
from junco.methods.settings import DEFAULTS, MODELS, Settings
from junco.methods.tiers import Pretrained
from junco.text.duplicates import near_duplicate_groups
from junco.text.packing import pack


@dataclass(frozen=True)
class Experiment:
    protocol: Protocol
    settings: Settings = DEFAULTS
    group_duplicates: bool = False
    workers: int | None = None

    def methods(self) -> dict[str, Method]:
        """Refuses an unknown method, a missing extra or a bad endpoint."""
        if self.settings.endpoint:
            embeddings_url(self.settings.endpoint)
        return {name: make(name, self.settings) for name in self.protocol.methods}

    def settings_in_effect(self) -> dict[str, Any]:
        """The seed, the models that the methods load, and each other setting that changes one of them."""

        def described(settings: Settings) -> str:
            return "".join(describe(make(name, settings)) for name in self.protocol.methods)

        actual = described(self.settings)
        effective: dict[str, Any] = {"seed": self.settings.seed}
        for name, value in vars(self.settings).items():
            default = getattr(Settings, name)
            if name in MODELS:
                changes = value and repr(value) in actual
            else:
                changes = value != default and described(replace(self.settings, **{name: default})) != actual
            if changes:
                effective[name] = str(value) if name in MODELS else value
        return effective

    def _splits(self, messages: Messages) -> list[tuple[Rows, Rows]]:
        protocol, spam = self.protocol, int(messages.spam.sum())
        if spam in (0, len(messages)):
            raise JuncoError(
                f"all {len(messages):,} messages are {'spam' if spam else 'ham'}, and methods need both classes:"
                " add the other with --spam or --ham, or check --label-column and --spam-label"
            )
        # Every training part must leave room for a validation split of its own.
        needed = max(protocol.folds, math.ceil(VALIDATION_FOLDS * protocol.folds / (protocol.folds - 1)))
        if messages.fewest < needed:
            unit = "messages" if messages.groups is None else "distinct messages"
            fewer = f", or use --folds {messages.fewest}" if messages.fewest > VALIDATION_FOLDS else ""
            design = "a held-out split needs" if protocol.holdout else f"{protocol.folds} folds need"
            raise JuncoError(
                f"{design} {needed} {unit} of each class, and the smaller class has {messages.fewest}:"
                f" add messages{fewer}"
            )
        count = max(map(protocol.splits_for, protocol.methods))
        seeds = ((self.settings.seed + round_) % 2**32 for round_ in range(math.ceil(count / protocol.folds)))
        rounds = (stratified_folds(messages.spam, protocol.folds, seed, messages.groups) for seed in seeds)
        return [split for splits in rounds for split in splits][:count]

    def run(
        self,
        messages: Messages,
        folder: Path,
        source: str = "messages",
        new: NewMessages | None = None,
        display: Display = SILENT,
    ) -> dict[str, Any]:
        """Returns what results.json holds. Work that an earlier run left in `folder` is not done again."""
        methods, protocol = self.methods(), self.protocol
        groups = near_duplicate_groups(pack(list(messages.texts)))
        messages = replace(messages, groups=groups) if self.group_duplicates else messages
        rows = self._splits(messages)
        seen = {name: each.has_seen(messages.texts) for name, each in methods.items() if isinstance(each, Pretrained)}
        work = work_folder(folder, OUTPUTS)

        def job(name: str, split: Split) -> Fit:
            return Fit.of(name, methods[name], self.settings, split, work)

        splits = [Split(f"split {n}", messages[train], messages[test].texts) for n, (train, test) in enumerate(rows, 1)]
        tested = {name: [job(name, split) for split in splits[: protocol.splits_for(name)]] for name in methods}
        everything = new and Split("new messages", messages, new.texts)
        applied = {name: job(name, everything) for name in methods} if everything else {}
        jobs = [*(job for each in tested.values() for job in each), *applied.values()]
        texts = messages.texts + (new.texts if new else ())
        causes = run_jobs(jobs, "fits", self.workers, display, lambda fit: fit.method.prepare(texts))

        failed = {name: causes[job.path] for name, each in tested.items() for job in each if job.path in causes}
        outcomes = {
            name: [*filter(None, map(Fit.outcome, each))] for name, each in tested.items() if name not in failed
        }
        new_scores = {name: outcome.scores for name, job in applied.items() if (outcome := job.outcome())}
        for name in outcomes:
            if new and name not in new_scores:
                failed[f"{name} on the new messages"] = causes[applied[name].path]
        run = Run(messages, [test for _, test in rows], protocol.pooled, outcomes, seen)
        data = {"source": source, "messages": len(messages), "spam": int(messages.spam.sum())}
        data |= {"near_duplicates": len(messages) - int(groups.max()) - 1, "duplicates_grouped": self.group_duplicates}
        results = summarise(run, protocol, self.settings_in_effect(), data, failed, new_scores)
        write_results(folder, run, results, new, new_scores)
        if not new_scores and (folder / APPLIED).exists():
            display.note(f"{folder / APPLIED} is from an earlier run")
        return results
