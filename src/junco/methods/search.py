"""The two-tier paper's tuning: try settings on three quarters of the data, and keep the best on the other quarter."""

from pathlib import Path
from typing import Any, TypeAlias

from sklearn.metrics import f1_score

from junco.detector.lexical import Floats
from junco.methods import saved
from junco.methods.base import Labels, Messages, Method, Texts
from junco.methods.progress import stage
from junco.methods.sharing import charge, clock

Setting: TypeAlias = dict[str, Any]
Part: TypeAlias = tuple[Any, Labels]  # features and labels


def weighted_f1(spam: Labels, called: Labels) -> float:
    return float(f1_score(spam, called, average="weighted"))


class Tuned(Method):
    """After `fit`, `validation_` holds the held-out quarter's labels and scores, on which to calibrate.

    Each finished trial's result goes in the file `journal`, if one is named. A later fit of the same data then goes on
    from there, and repeats only the winner.
    """

    random_state: int
    journal: Path | None

    def _candidates(self) -> tuple[list[Setting], int]:
        """The settings to try, and how many a full search would try."""
        raise NotImplementedError

    def _learn_features(self, texts: Texts) -> None:
        raise NotImplementedError

    def _features(self, texts: Texts) -> Any:
        raise NotImplementedError

    def _train(self, setting: Setting, train: Part, validation: Part) -> Any:
        raise NotImplementedError

    def _predict(self, model: Any, features: Any) -> Floats:
        raise NotImplementedError

    def _fit(self, messages: Messages) -> None:
        learnt, held_out = (messages[rows] for rows in messages.validation_split(self.random_state))
        self._learn_features(learnt.texts)
        train, validation = ((self._features(part.texts), part.spam) for part in (learnt, held_out))
        candidates, self.full_search_ = self._candidates()
        finished = (saved.load(self.journal) if self.journal else None) or []
        trials = finished[: len(candidates)]
        charge(sum(trial["seconds"] for trial in trials))
        model = None
        for setting in candidates[len(trials) :]:
            started = clock()
            with stage(f"trial {len(trials) + 1} of {len(candidates)}"):
                tried = self._train(setting, train, validation)
            f1 = weighted_f1(held_out.spam, self._predict(tried, validation[0]) >= 0.5)
            if all(f1 > trial["weighted_f1"] for trial in trials):
                model = tried
            trials.append({"setting": setting, "weighted_f1": f1, "seconds": clock() - started})
            if self.journal:
                saved.save(self.journal, trials)
        self.trials_, self.best_ = trials, max(trials, key=lambda trial: trial["weighted_f1"])
        if model is None:
            charge(-self.best_["seconds"])
            with stage("the best trial again"):
                model = self._train(self.best_["setting"], train, validation)
        self.model_ = model
        self.validation_ = held_out.spam, self._predict(self.model_, validation[0])

    def _scores(self, texts: Texts) -> Floats:
        return self._predict(self.model_, self._features(texts))

    def details(self) -> dict[str, Any]:
        spam, scores = self.validation_
        return {
            "chosen": self.best_["setting"],
            "tried": len(self.trials_),
            "trials": self.trials_,
            "full_search": self.full_search_,
            "validation": {"spam": spam.tolist(), "scores": scores.tolist()},
        }
