"""Every method, under its short name."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import partial
from importlib.util import find_spec
from itertools import product

from junco.errors import JuncoError, require_extra
from junco.methods import tuned_network, vote
from junco.methods.albert import Albert
from junco.methods.base import Method
from junco.methods.calibration import Calibrated
from junco.methods.embedded import CLASSICAL, NEURAL, OnEmbeddings, OnWords
from junco.methods.embeddings import Embedder
from junco.methods.fusion import PARTS, Fusion
from junco.methods.grid import CLASSIFIERS, GridCell
from junco.methods.gru import GRU
from junco.methods.representations import REPRESENTATIONS
from junco.methods.settings import DEFAULTS, Settings
from junco.methods.tiers import FromScratch, Pretrained
from junco.methods.tuned_tfidf import TunedTfidf
from junco.training.tuning import Tuning

_TRANSFORMER = ("torch", "transformers")


@dataclass(frozen=True)
class Entry:
    name: str
    source: str
    """The paper, or "junco"."""
    description: str
    build: Callable[[Settings], Method]
    needs: tuple[str, ...] = ()
    """Modules of the `lab` extra."""
    family: str | None = None
    """Methods of one family share work when they run on the same split."""
    heavy: bool = False
    """It runs for minutes and can use every core."""


def _trials(settings: Settings, of_paper: int, asked: int | None = None) -> int:
    trials = asked or of_paper
    return min(trials, settings.budget or trials)


def _junco() -> Iterator[Entry]:
    def both_tiers(settings: Settings) -> Method:
        tuning = Tuning(settings.encoder, settings.layers, settings.epochs or Tuning.epochs, seed=settings.seed)
        return FromScratch(None if settings.fast else tuning, settings.seed)

    def saved(settings: Settings) -> Method:
        if settings.model is None:
            raise JuncoError("the method `model` needs a file: name one with --model")
        return Pretrained(settings.model, settings.fast)

    yield Entry("junco-fast", "junco", "the lexical tier, from scratch", lambda it: FromScratch(None, it.seed))
    yield Entry("junco", "junco", "both tiers, from scratch", both_tiers, (*_TRANSFORMER, "onnx"), heavy=True)
    yield Entry("bundled-fast", "junco", "the bundled model's lexical tier, as it is", lambda _: Pretrained(fast=True))
    yield Entry("bundled", "junco", "the bundled model, as it is", lambda it: Pretrained(fast=it.fast))
    yield Entry("model", "junco", "the model that --model names, as it is", saved)


def _feature_grid() -> Iterator[Entry]:
    def cell(representation: str, classifier: str, settings: Settings) -> Method:
        return GridCell(representation, classifier, settings.seed)

    for (row, (features, _)), (column, (classifier, _)) in product(REPRESENTATIONS.items(), CLASSIFIERS.items()):
        build = partial(cell, row, column)
        yield Entry(f"{row}-{column}", "feature-grid", f"{classifier} on {features}", build, ("simplemma",), row)


def _two_tier() -> Iterator[Entry]:
    def lexical(name: str, settings: Settings) -> Method:
        return TunedTfidf(name, settings.budget, settings.seed)

    def gru(settings: Settings) -> Method:
        return GRU(_trials(settings, tuned_network.TRIALS, settings.trials), settings.epochs, settings.seed)

    def albert(settings: Settings) -> Method:
        trials = _trials(settings, tuned_network.TRIALS, settings.trials)
        return Albert(settings.albert, trials, settings.epochs, settings.seed)

    classifiers = {
        "logistic": "logistic regression",
        "tree": "decision tree",
        "forest": "random forest",
        "lightgbm": "LightGBM",
        "lightgbm-weighted": "LightGBM with class weights",
    }
    for name, classifier in classifiers.items():
        needs = ("lightgbm",) if name.startswith("lightgbm") else ()
        yield Entry(name, "two-tier", f"{classifier} on TF-IDF, by grid search", partial(lexical, name), needs)
    yield Entry("gru", "two-tier", "GRU on subwords, by random search", gru, ("torch",), heavy=True)
    yield Entry("albert", "two-tier", "fine-tuned ALBERT, by random search", albert, _TRANSFORMER, heavy=True)


def _fusion() -> Iterator[Entry]:
    def fusion(without: str | None, fine_tune: bool, settings: Settings) -> Method:
        return Fusion(Embedder(settings.bert, cache=settings.cache), without, fine_tune, settings.epochs, settings.seed)

    def entry(name: str, description: str, without: str | None = None, fine_tune: bool = False) -> Entry:
        build = partial(fusion, without, fine_tune)
        return Entry(name, "fusion", description, build, (*_TRANSFORMER, "simplemma"), heavy=fine_tune)

    yield entry("fusion", "CNN, Bi-LSTM and frozen BERT, with attention")
    for part, title in zip(PARTS, ("the CNN", "the Bi-LSTM", "BERT", "attention"), strict=True):
        yield entry(f"fusion-no-{part}", f"fusion without {title}", part)
    yield entry("fusion-finetuned", "fusion with BERT fine-tuned", fine_tune=True)


def _embedding_ensemble() -> Iterator[Entry]:
    def build(family: str, name: str, settings: Settings) -> Method:
        epochs = None if name in CLASSICAL else settings.epochs
        if family == "words":
            return OnWords(name, epochs, settings.seed)
        sentence = family == "sentence"
        model, endpoint = (settings.embedder, settings.endpoint) if sentence else (settings.bert, None)
        embedder = Embedder(model, endpoint, settings.cache)
        if name in vote.RULES:
            trials = _trials(settings, vote.TRIALS) if name == "vote" else vote.TRIALS
            return vote.Vote(embedder, name, sentence, trials, epochs, settings.seed)
        return OnEmbeddings(embedder, name, sentence, epochs, settings.seed)

    classifiers = {name: title for name, (title, _) in CLASSICAL.items()} | NEURAL
    votes = {name: f"{title} of SVM, KNN, LightGBM and CNN" for name, title in vote.RULES.items()}
    needs: dict[str, tuple[str, ...]] = dict.fromkeys(NEURAL, ("torch",))
    needs |= dict.fromkeys(votes, ("torch", "lightgbm", "optuna"))
    needs["lightgbm"] = ("lightgbm",)
    for family in ("words", "bert", "sentence"):
        for name, title in (classifiers if family == "words" else classifiers | votes).items():
            on_words = "word embeddings" if name in NEURAL else "TF-IDF"
            features = {"words": on_words, "bert": "BERT embeddings", "sentence": "sentence embeddings"}[family]
            modules = needs.get(name, ()) + _TRANSFORMER * (family != "words")
            maker = partial(build, family, name)
            yield Entry(f"{family}-{name}", "embedding-ensemble", f"{title} on {features}", maker, modules, family)


METHODS = {
    entry.name: entry
    for entries in (_junco, _feature_grid, _two_tier, _fusion, _embedding_ensemble)
    for entry in entries()
}


def methods_of(source: str) -> tuple[str, ...]:
    return tuple(name for name, entry in METHODS.items() if entry.source == source)


def select(patterns: Iterable[str]) -> list[str]:
    """The methods that names and shell-style patterns stand for, each once.

    >>> select(["char3-lr", "lightgbm*", "LightGBM"])
    ['char3-lr', 'lightgbm', 'lightgbm-weighted']
    """
    names: list[str] = []
    for pattern in filter(None, (pattern.strip().lower() for pattern in patterns)):
        # A saved model has to be asked for by name.
        found = [name for name in METHODS if (name == pattern if name == "model" else fnmatchcase(name, pattern))]
        if not found:
            guess = " or ".join(get_close_matches(pattern, METHODS, 2))
            suggestion = f" did you mean {guess}?" if guess else ""
            raise JuncoError(f"there is no method {pattern!r};{suggestion} `junco lab methods` lists them")
        names += found
    if not names:
        raise JuncoError("no method is named; `junco lab methods` lists them")
    return list(dict.fromkeys(names))


def missing_modules(name: str, settings: Settings) -> list[str]:
    needs = () if settings.fast and name == "junco" else METHODS[name].needs
    if settings.endpoint and name.startswith("sentence-"):
        needs = (*needs[: -len(_TRANSFORMER)], "requests")
    return [module for module in dict.fromkeys(needs) if not find_spec(module)]


def make(name: str, settings: Settings = DEFAULTS) -> Method:
    """
    >>> make("hybrid-svm")
    GridCell(classifier='svm', representation='hybrid')
    """
    name, *others = select([name])
    if others:
        raise JuncoError(f"expected one method, but the pattern also matches {others[0]}")
    instead = "add --fast for the lexical tier alone" if name == "junco" else "choose other methods"
    require_extra("lab", name, *missing_modules(name, settings), instead=instead)
    method = METHODS[name].build(settings)
    if settings.calibrate and not isinstance(method, Pretrained):
        return Calibrated(method, settings.calibrate, settings.seed)
    return method
